#!/usr/bin/env bash
# Rebuilds the fixtures in this folder. Run it as `./dev fixtures`.
# usage: make.sh NVCC_13 NVCC_12
set -euo pipefail
new=$1 old=$2
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
here=$(realpath "$(dirname "$0")")
cp "$here/kernel.cu" "$work"
cd "$work"
cp kernel.cu other.cu
sed -i 's/fill/other/' other.cu
mkdir out

gencode() { echo "-gencode=arch=compute_$1,code=[$2]"; }
pic=(-Xcompiler -fPIC)
small=(-shared -cudart shared -Xlinker '-s,-z,noseparate-code,-z,max-page-size=4096')

"$new" -fatbin "$(gencode 80 sm_80)" "$(gencode 90a sm_90a)" "$(gencode 90 compute_90)" \
    "$(gencode 100f sm_100f,compute_100f)" kernel.cu -o out/mixed.fatbin
"$new" -fatbin -Xfatbin=-compress-all "$(gencode 86 sm_86)" kernel.cu -o out/compressed.fatbin
"$new" -cubin -arch=sm_90a kernel.cu -o out/sm_90a.cubin
"$new" -cubin -arch=sm_100 kernel.cu -o out/sm_100.cubin
"$new" -ptx -arch=compute_90a kernel.cu -o out/compute_90a.ptx
"$new" -c -rdc=true "$(gencode 80 sm_80)" kernel.cu -o out/relocatable.o
"$new" -c -rdc=true "$(gencode 80 lto_80)" kernel.cu -o out/lto.o

"$new" -c "${pic[@]}" "$(gencode 80 sm_80)" kernel.cu -o ampere.o
"$new" -c "${pic[@]}" "$(gencode 90 sm_90)" other.cu -o hopper.o
ar rcD out/two-modules.a ampere.o hopper.o
# Linked with no -arch, so nvcc adds an empty sm_75 module.
"$new" "${small[@]}" ampere.o -o out/link-stub.so
# The PTX stays in __nv_relfatbin, from where no driver loads it.
"$new" "${small[@]}" "${pic[@]}" -rdc=true -arch=sm_80 kernel.cu -o out/separate.so
"$new" "${small[@]}" "${pic[@]}" --no-device-link -Xfatbin=-compress-all "$(gencode 86 sm_86)" \
    kernel.cu -o out/compressed.so

"$old" -ccbin g++ -cubin -arch=sm_90a kernel.cu -o out/cuda12-sm_90a.cubin
"$old" -ccbin g++ -cubin -arch=sm_100a kernel.cu -o out/cuda12-sm_100a.cubin
"$old" -ccbin g++ -fatbin -Wno-deprecated-gpu-targets "$(gencode 70 sm_70,compute_70)" \
    "$(gencode 101 sm_101)" kernel.cu -o out/cuda12.fatbin

chmod a-x out/*
cp out/* "$here"
