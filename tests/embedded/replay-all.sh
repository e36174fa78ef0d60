# Replays networks that have every op between them, in float and in fixed point: BOARD SCRATCH
set -eu
here=$(dirname "$0") board=$1 scratch=$2

replay() {
  local model=$1 input=$2
  shift 2
  python3 "$here/replay.py" "$board" "$scratch" "$model" "$input" "$@"
  python3 "$here/replay.py" "$board" "$scratch" "$model" "$input" "$@" -q --calibrate "$input"
}

replay_case() {
  local name=$here/../cases/$1
  shift
  replay "$name.nir" "$name.npz" "$@"
}

replay "$here/../../examples/digits/digits.nir" "$here/../../examples/digits/test.npz" --from snntorch
replay_case exports/snntorch_recurrent --from snntorch
replay_case exports/rockpool_two_layers --from rockpool
for name in analog_input conv2d_shapes delays integrator_threshold per_neuron; do
  replay_case "synthetic/$name" --from nir --dt 1e-3
done
