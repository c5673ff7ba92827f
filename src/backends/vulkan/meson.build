driver_sources += files('backend.cpp', 'device.cpp', 'dtypes.cpp', 'instance.cpp', 'physical_device.cpp')
