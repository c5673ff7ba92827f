# The installed pieces find each other by relative paths, so that the prefix can be moved.
helper_dir = get_option('libexecdir') / 'accel'
relative_paths = {}
foreach name, ends : {
  'bindir_to_libdir': [get_option('bindir'), get_option('libdir')],
  'bindir_to_helper': [get_option('bindir'), helper_dir],
  'libdir_to_helper': [get_option('libdir'), helper_dir],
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
config.set_quoted('ACCEL_HELPER_FROM_LIBDIR', relative_paths['libdir_to_helper'] / 'accel-probe')
config.set_quoted('ACCEL_HELPER_FROM_BINDIR', relative_paths['bindir_to_helper'] / 'accel-probe')
config.set_quoted('ACCEL_HELPER_PATH', get_option('prefix') / helper_dir / 'accel-probe')
config.set10('ACCEL_STATIC_BUILD', get_option('default_library') != 'shared')
config.set10('ACCEL_WITH_OPENCL', with_api['opencl'])
config.set10('ACCEL_WITH_VULKAN', with_api['vulkan'])
configure_file(output: 'config.hpp', configuration: config)

core_sources = files(
  'model/dtype.cpp',
  'model/identity.cpp',
  'model/names.cpp',
  'model/text.cpp',
  'model/version.cpp',
  'formats/binary.cpp',
  'formats/cubin.cpp',
  'formats/elf_file.cpp',
  'formats/fatbin.cpp',
  'formats/json_writer.cpp',
  'formats/ptx.cpp',
  'policy/capabilities.cpp',
  'policy/check.cpp',
  'policy/cuda_findings.cpp',
  'policy/device_name.cpp',
  'policy/dtype_choice.cpp',
  'policy/findings.cpp',
  'policy/interpret.cpp',
  'policy/linking.cpp',
  'policy/models.cpp',
  'policy/pick.cpp',
  'os/diagnosis.cpp',
  'os/environment.cpp',
  'os/files.cpp',
  'os/library.cpp',
  'os/private_store.cpp',
  'os/process.cpp',
  'os/resources.cpp',
  'backends/probe.cpp',
  'backends/registry.cpp',
  'backends/cpu/arm.cpp',
  'backends/cpu/backend.cpp',
  'backends/cpu/identity.cpp',
  'backends/cpu/x86.cpp',
  'backends/cuda/backend.cpp',
  'backends/cuda/device.cpp',
  'backends/cuda/free_memory.cpp',
  'backends/cuda/runtime.cpp',
  'discovery/builds.cpp',
  'discovery/cache.cpp',
  'discovery/default_system.cpp',
  'discovery/discover.cpp',
  'discovery/isolation.cpp',
  'discovery/triton.cpp',
)
# A cache hit and a selection spend their time here, so these are built for speed, not size.
hot_sources = files(
  'formats/arch_list.cpp',
  'formats/snapshot_reader.cpp',
  'policy/architecture.cpp',
  'policy/compatibility.cpp',
  'policy/ranking.cpp',
  'policy/requirements.cpp',
  'policy/selection.cpp',
)
helper_sources = files('discovery/helper_main.cpp')
cli_sources = files(
  'cli/arch.cpp',
  'cli/builds.cpp',
  'cli/doctor.cpp',
  'cli/dtype.cpp',
  'cli/input.cpp',
  'cli/list.cpp',
  'cli/main.cpp',
  'cli/select.cpp',
  'cli/show.cpp',
  'cli/terminal.cpp',
)

core_headers = declare_dependency(
  include_directories: [public_includes, include_directories('.')],
  dependencies: [fmt, json],
)
core_settings = {
  'dependencies': [core_headers, khronos_headers],
  # iostreams work at load time.
  'cpp_args': ['-DJSON_NO_IO'],
  'gnu_symbol_visibility': 'inlineshidden',
  'pic': true,
}
hot = static_library('accel-hot', hot_sources, override_options: for_speed, kwargs: core_settings)
core = static_library(
  'accel-core',
  core_sources + driver_sources,
  objects: hot.extract_all_objects(recursive: false),
  override_options: for_size,
  kwargs: core_settings,
)
core_dep = declare_dependency(link_with: core, dependencies: [core_headers, system_libraries])
