project(
  'accel',
  'cpp',
  version: '1.1.0',
  license: 'Apache-2.0',
  meson_version: '>=0.61',
  default_options: ['buildtype=minsize', 'cpp_std=c++20', 'warning_level=3'],
)

cpp = meson.get_compiler('cpp')
# Meson before 0.63 does not apply a subproject's own standard.
cpp20 = ['cpp_std=c++20']
# Most of a small file's compile time goes on the standard headers, so a layer's files share them.
as_one_unit = cpp20 + (get_option('one_unit_per_layer') ? ['unity=on', 'unity_size=100'] : [])
on_windows = host_machine.system() == 'windows'
add_project_arguments('-Wshadow', '-Wconversion', language: 'cpp')
add_project_link_arguments('-Wl,--gc-sections', language: 'cpp')
if on_windows
  add_project_arguments('-D_WIN32_WINNT=0x0A00', language: 'cpp')
  # So that nothing is needed but Windows' own DLLs.
  runtime_link_args = ['-static']
else
  add_project_arguments('-ffunction-sections', '-fdata-sections', language: 'cpp')
  runtime_link_args = get_option('static_cpp_runtime') ? ['-static-libstdc++', '-static-libgcc'] : []
endif
static_only = get_option('default_library') == 'static'
linkage_args = on_windows and static_only ? ['-DACCEL_STATIC'] : []

json = dependency('nlohmann_json', version: '>=3.10', include_type: 'system')
cli11 = dependency('CLI11', version: '>=2.1', include_type: 'system')
fmt = dependency('fmt', version: '>=8', include_type: 'system').partial_dependency(compile_args: true, includes: true)
system_libraries = [dependency('threads'), cpp.find_library('dl', required: false)]

public_includes = include_directories('include')
subdir('src')
subdir('capi')

# In the Python package the three files stand side by side, and a wheel cannot hold a link.
for_python = get_option('python')
in_package = {}
if for_python
  package_dir = import('python').find_installation().get_install_dir(pure: false, subdir: 'accel')
  install_subdir('capi/python/accel', install_dir: package_dir, strip_directory: true, exclude_directories: '__pycache__')
  in_package = {'install_dir': package_dir}
endif

if on_windows
  library_options = {
    'sources': static_only ? [] : files('src/os/windows/dll_main.cpp'),
    'name_prefix': static_only ? 'lib' : '',
    'link_args': runtime_link_args,
  }
else
  library_options = {
    'link_args': runtime_link_args + ['-Wl,--version-script=' + version_script, '-Wl,-z,nodelete'],
    'link_depends': version_script,
    'soversion': '1',
  }
  library_options += for_python ? {} : {'version': meson.project_version()}
endif
# The helper and the command stand beside the library here, so that it finds the helper.
accel_library = library(
  'accel',
  link_whole: layers + boundary,
  include_directories: 'src',
  dependencies: system_libraries,
  override_options: cpp20,
  install: true,
  kwargs: library_options + in_package,
)
helper = executable(
  'accel-probe',
  helper_sources,
  dependencies: core_dep,
  cpp_args: backtraces_only,
  link_args: runtime_link_args,
  override_options: cpp20,
  install: true,
  install_dir: for_python ? package_dir : helper_dir,
)
accel_dep = declare_dependency(link_with: accel_library, include_directories: public_includes, compile_args: linkage_args)
meson.override_dependency('accel', accel_dep)

cli = executable(
  'accel',
  cli_sources,
  dependencies: [accel_dep, core_dep, cli11],
  cpp_args: backtraces_only,
  link_args: runtime_link_args,
  override_options: as_one_unit,
  install: true,
  install_rpath: for_python ? '$ORIGIN' : '$ORIGIN' / relative_paths['bindir_to_libdir'],
  kwargs: in_package,
)

if not for_python
  install_headers('include/accel/accel.h', 'include/accel/accel.hpp', subdir: 'accel')
  install_man('docs/accel.1')
  subdir('capi/package')
endif

tests_option = get_option('tests').disable_auto_if(meson.is_subproject())
gtest = dependency('gtest_main', required: tests_option, include_type: 'system')
gmock = dependency('gmock', required: tests_option, include_type: 'system')
if gtest.found() and gmock.found()
  subdir('tests')
endif
