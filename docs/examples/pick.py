import accel

selection = accel.selection(architectures="7.5;8.6;9.0+PTX", min_memory="12GiB")

best = selection.devices[0]
print(f"{best.id} in {best.choose_dtype('bf16')}")

for candidate in selection.candidates:
    print(f"  {candidate.name} {candidate.code}: {candidate.message}")
