// Source ranges of parsed IR.
