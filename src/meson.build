# The installed pieces find each other by relative paths, so that the prefix can be moved.
helper_dir = on_windows ? get_option('bindir') : get_option('libexecdir') / 'accel'
helper_file = on_windows ? 'accel-probe.exe' : 'accel-probe'
library_dir = get_option(on_windows ? 'bindir' : 'libdir')
relative_paths = {}
foreach name, ends : {
  'bindir_to_libdir': [get_option('bindir'), get_option('libdir')],
  'bindir_to_helper': [get_option('bindir'), helper_dir],
  'library_to_helper': [library_dir, helper_dir],
  'libdir_to_library': [get_option('libdir'), library_dir],
  'libdir_to_includedir': [get_option('libdir'), get_option('includedir')],
  'libdir_to_prefix': [get_option('libdir'), '.'],
}
  path = run_command(
    'realpath', '-ms', '--relative-to', get_option('prefix') / ends[0], get_option('prefix') / ends[1],
    check: true,
  )
  relative_paths += {name: path.stdout().strip()}
endforeach

# Only the headers: the loaders are opened at run time.
khronos_headers = []
driver_sources = []
with_api = {}
foreach api, names : {'opencl': ['OpenCL-Headers', 'CL/cl.h'], 'vulkan': ['vulkan', 'vulkan/vulkan.h']}
  headers = dependency(names[0], required: false, method: 'pkg-config', include_type: 'system')
  if headers.found()
    headers = headers.partial_dependency(compile_args: true, includes: true)
  endif
  with_api += {api: cpp.has_header(names[1], dependencies: headers, required: get_option(api))}
  if with_api[api]
    khronos_headers += headers
    subdir('backends' / api)
  endif
endforeach
summary(with_api, section: 'Backends beside CUDA and the CPU', bool_yn: true)

config = configuration_data()
config.set_quoted('ACCEL_PROJECT_VERSION', meson.project_version())
config.set_quoted('ACCEL_HELPER_FROM_LIBDIR', relative_paths['library_to_helper'] / helper_file)
config.set_quoted('ACCEL_HELPER_FROM_BINDIR', relative_paths['bindir_to_helper'] / helper_file)
config.set_quoted('ACCEL_HELPER_PATH', get_option('prefix') / helper_dir / helper_file)
config.set10('ACCEL_STATIC_BUILD', get_option('default_library') != 'shared')
config.set10('ACCEL_WITH_OPENCL', with_api['opencl'])
config.set10('ACCEL_WITH_VULKAN', with_api['vulkan'])
configure_file(output: 'config.hpp', configuration: config)

if on_windows
  system_sources = files(
    'os/windows/attachment.cpp',
    'os/windows/counters.cpp',
    'os/windows/device_tree.cpp',
    'os/windows/environment.cpp',
    'os/windows/files.cpp',
    'os/windows/helper.cpp',
    'os/windows/launch.cpp',
    'os/windows/library.cpp',
    'os/windows/machine.cpp',
    'os/windows/private_store.cpp',
    'os/windows/process.cpp',
    'os/windows/process_start.cpp',
    'os/windows/processors.cpp',
    'os/windows/resources.cpp',
    'os/windows/system_files.cpp',
    'os/windows/terminal.cpp',
    'os/windows/threads.cpp',
    'os/windows/user_files.cpp',
    'os/windows/win32.cpp',
  )
else
  system_sources = files(
    'os/linux/attachment.cpp',
    'os/linux/device_files.cpp',
    'os/linux/helper.cpp',
    'os/linux/library.cpp',
    'os/linux/machine.cpp',
    'os/linux/pci.cpp',
    'os/linux/processors.cpp',
    'os/linux/resources.cpp',
    'os/posix/descriptor.cpp',
    'os/posix/environment.cpp',
    'os/posix/files.cpp',
    'os/posix/launch.cpp',
    'os/posix/private_store.cpp',
    'os/posix/process.cpp',
    'os/posix/terminal.cpp',
    'os/posix/threads.cpp',
    'os/posix/user_files.cpp',
  )
endif

layer_sources = {
  'model': files(
    'model/dtype.cpp',
    'model/identity.cpp',
    'model/names.cpp',
    'model/quantity.cpp',
    'model/text.cpp',
    'model/version.cpp',
  ),
  'os': files(
    'os/child.cpp',
    'os/pci_bus.cpp',
    'os/processor_list.cpp',
    'os/threads.cpp',
  ) + system_sources,
  'formats': files(
    'formats/container.cpp',
    'formats/elf_file.cpp',
    'formats/json_check.cpp',
    'formats/json_choices.cpp',
    'formats/json_input.cpp',
    'formats/json_output.cpp',
    'formats/json_writer.cpp',
    'formats/pe_file.cpp',
    'formats/snapshot_reader.cpp',
  ),
  'vendors': files(
    'vendors/amd/access_rules.cpp',
    'vendors/amd/architecture.cpp',
    'vendors/amd/binary.cpp',
    'vendors/amd/bundle.cpp',
    'vendors/amd/code.cpp',
    'vendors/amd/code_object.cpp',
    'vendors/amd/compatibility.cpp',
    'vendors/amd/device.cpp',
    'vendors/amd/evidence.cpp',
    'vendors/amd/findings.cpp',
    'vendors/amd/kernel_rules.cpp',
    'vendors/amd/numbering.cpp',
    'vendors/amd/offload_binary.cpp',
    'vendors/amd/runtime_rules.cpp',
    'vendors/amd/setting_rules.cpp',
    'vendors/amd/target_id.cpp',
    'vendors/amd/target_list.cpp',
    'vendors/amd/variable_rules.cpp',
    'vendors/amd/visibility.cpp',
    'vendors/amd/windows_rules.cpp',
    'vendors/device_manager.cpp',
    'vendors/nvidia/access_rules.cpp',
    'vendors/nvidia/architecture.cpp',
    'vendors/nvidia/binary.cpp',
    'vendors/nvidia/code.cpp',
    'vendors/nvidia/compatibility.cpp',
    'vendors/nvidia/cubin.cpp',
    'vendors/nvidia/device.cpp',
    'vendors/nvidia/error_rules.cpp',
    'vendors/nvidia/evidence.cpp',
    'vendors/nvidia/fatbin.cpp',
    'vendors/nvidia/findings.cpp',
    'vendors/nvidia/kernel_rules.cpp',
    'vendors/nvidia/library_rules.cpp',
    'vendors/nvidia/mode_rules.cpp',
    'vendors/nvidia/odd_models.cpp',
    'vendors/nvidia/ptx.cpp',
    'vendors/nvidia/target_list.cpp',
    'vendors/nvidia/variable_rules.cpp',
    'vendors/nvidia/visibility.cpp',
    'vendors/nvidia/windows_rules.cpp',
    'vendors/pasted_list.cpp',
    'vendors/place.cpp',
    'vendors/rules.cpp',
    'vendors/vendor.cpp',
  ),
  'backends': files(
    'backends/cpu/arm.cpp',
    'backends/cpu/backend.cpp',
    'backends/cpu/identity.cpp',
    'backends/cpu/x86.cpp',
    'backends/cuda/backend.cpp',
    'backends/cuda/device.cpp',
    'backends/cuda/kernel_module.cpp',
    'backends/cuda/links.cpp',
    'backends/cuda/nvml.cpp',
    'backends/cuda/other_libraries.cpp',
    'backends/cuda/quick.cpp',
    'backends/cuda/runtime.cpp',
    'backends/hip/backend.cpp',
    'backends/hip/card.cpp',
    'backends/hip/links.cpp',
    'backends/hip/node.cpp',
    'backends/hip/runtime.cpp',
    'backends/probe.cpp',
    'backends/registry.cpp',
  ) + driver_sources,
  'policy': files(
    'policy/capabilities.cpp',
    'policy/check.cpp',
    'policy/connected.cpp',
    'policy/device_name.cpp',
    'policy/dtype_choice.cpp',
    'policy/environment.cpp',
    'policy/findings.cpp',
    'policy/fitting.cpp',
    'policy/interpret.cpp',
    'policy/kinds.cpp',
    'policy/links.cpp',
    'policy/offers.cpp',
    'policy/pick.cpp',
    'policy/ranking.cpp',
    'policy/require.cpp',
    'policy/requirements.cpp',
    'policy/same_device.cpp',
    'policy/selection.cpp',
    'policy/unreached.cpp',
  ),
  'discovery': files(
    'discovery/cache.cpp',
    'discovery/default_system.cpp',
    'discovery/diagnosis.cpp',
    'discovery/discover.cpp',
    'discovery/isolation.cpp',
    'discovery/topology.cpp',
    'discovery/triton.cpp',
  ),
  'products': files(
    'products/archive.cpp',
    'products/builds.cpp',
    'products/dependencies.cpp',
    'products/exclusions.cpp',
    'products/file_kinds.cpp',
    'products/folders.cpp',
    'products/gunzip.cpp',
    'products/kinds.cpp',
    'products/member_tree.cpp',
    'products/optional_libraries.cpp',
    'products/product.cpp',
    'products/search_paths.cpp',
    'products/shelf.cpp',
    'products/spool.cpp',
    'products/unpackers.cpp',
  ),
}
helper_sources = files('discovery/helper_main.cpp')
cli_sources = files(
  'cli/arch.cpp',
  'cli/check.cpp',
  'cli/doctor.cpp',
  'cli/dtype.cpp',
  'cli/input.cpp',
  'cli/list.cpp',
  'cli/main.cpp',
  'cli/pick.cpp',
  'cli/run.cpp',
  'cli/select.cpp',
  'cli/show.cpp',
  'cli/terminal.cpp',
  'cli/topology.cpp',
)

core_headers = declare_dependency(
  include_directories: [public_includes, include_directories('.')],
  dependencies: [fmt, json],
  # Assertions abort, which a library must not.
  compile_args: ['-DNDEBUG'] + linkage_args,
)
# Describing every type and variable is much of the compile time. The default build does that only
# for the C boundary, which the ABI guard reads, and keeps what a backtrace needs for the rest.
backtraces_only = get_option('debug') and get_option('optimization') == 's' ? ['-g1'] : []
# Locales and iostreams do work at load time, which the library promises not to.
layer_args = {
  'model': ['-DFMT_HEADER_ONLY', '-DFMT_USE_LOCALE=0', '-DFMT_STATIC_THOUSANDS_SEPARATOR=44'],
  'formats': ['-DJSON_NO_IO'],
}
layers = []
foreach name, sources : layer_sources
  layers += static_library(
    'accel-' + name,
    sources,
    dependencies: [core_headers, khronos_headers],
    cpp_args: layer_args.get(name, []) + backtraces_only,
    gnu_symbol_visibility: 'inlineshidden',
    override_options: as_one_unit,
    pic: true,
  )
endforeach
core_dep = declare_dependency(link_with: layers, dependencies: [core_headers, system_libraries])
