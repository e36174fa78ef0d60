def : RustOpName<Lab_StoreOp, "keep">;
def : RustPartName<Lab_StoreOp, "type", "kind">;
def : RustEnumName<Lab_Access, "Permissions">;
