"""Enough of NVIDIA's driver and of NVRTC to open a GPU, so that choices are tested with none."""

import os
import subprocess
import sys

# Attributes 75 and 76 are the two numbers of the compute capability.
DRIVER = """
static const int gpus[] = {GPUS};
int cuInit(unsigned flags) { return STATUS; }
int cuGetErrorString(int status, const char **text) { *text = "it is broken"; return 0; }
int cuDriverGetVersion(int *version) { *version = VERSION; return 0; }
int cuDeviceGetCount(int *count) { *count = sizeof gpus / sizeof *gpus; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetAttribute(int *value, int name, int device) {
  *value = name == 75 ? gpus[device] / 10 : name == 76 ? gpus[device] % 10 : 0;
  return 0;
}
int cuDeviceGetName(char *name, int length, int device) { *name = 0; return 0; }
int cuDeviceTotalMem_v2(unsigned long *bytes, int device) { *bytes = 1 << 30; return 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = 0; return 0; }
int cuCtxGetCurrent(void **context) { *context = 0; return 0; }
int cuCtxSetCurrent(void *context) { return 0; }
int cuStreamCreate(void **stream, unsigned flags) { *stream = 0; return 0; }
"""
DRIVER_UNCALLED = """CtxSynchronize MemGetInfo_v2 MemAlloc_v2 MemFree_v2 MemHostAlloc
MemcpyHtoDAsync_v2 MemcpyDtoHAsync_v2 MemcpyDtoDAsync_v2 MemsetD2D32Async PointerGetAttribute
ModuleLoadData ModuleUnload ModuleGetFunction FuncGetAttribute LaunchKernel StreamQuery
StreamSynchronize StreamWaitEvent EventCreate EventDestroy_v2 EventRecord EventQuery
EventSynchronize"""
NVRTC = """
static const int targets[] = {TARGETS};
int nvrtcVersion(int *major, int *minor) { *major = MAJOR; *minor = MINOR; return 0; }
int nvrtcGetNumSupportedArchs(int *count) { *count = sizeof targets / sizeof *targets; return 0; }
int nvrtcGetSupportedArchs(int *to) { __builtin_memcpy(to, targets, sizeof targets); return 0; }
"""
UNCALLED = """GetErrorString CreateProgram DestroyProgram CompileProgram GetProgramLogSize
GetProgramLog GetPTXSize GetPTX GetCUBINSize GetCUBIN"""
IN_WHEELS = {12: "nvidia/cuda_nvrtc/lib", 13: "nvidia/cu13/lib"}
# Hides the wheels that are really installed.
PREAMBLE = """
import os
is_folder = os.path.isdir
os.path.isdir = lambda p: is_folder(p) and (not p.endswith("nvidia") or p.startswith(os.getcwd()))
import gpuarray as xp
"""


def build(path, source, **macros):
    path.parent.mkdir(parents=True, exist_ok=True)
    defines = [f"-D{name}={value}" for name, value in macros.items()]
    command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{path.name}", *defines, "-xc", "-", "-o"]
    subprocess.run([*command, path], input=source, text=True, check=True)


def add_driver(folder, version, gpus=(90,), status=0):
    gpus = ",".join(map(str, gpus))
    source = DRIVER + "".join(f"int cu{n}(void) {{ return 1; }}\n" for n in DRIVER_UNCALLED.split())
    build(folder / "libcuda.so.1", source, VERSION=version, GPUS=gpus, STATUS=status)


def add_nvrtc(folder, major, minor, *, as_wheel):
    """Puts one in a wheel, or on the library path, where it also has a name with no version."""
    path = folder / (IN_WHEELS[major] if as_wheel else "") / f"libnvrtc.so.{major}"
    source = NVRTC + "".join(f"void nvrtc{name}(void) {{}}\n" for name in UNCALLED.split())
    targets = "75,86,90" if major >= 13 else "50,61,75,86,90"
    build(path, source, MAJOR=major, MINOR=minor, TARGETS=targets)
    if not as_wheel and not (folder / "libnvrtc.so").exists():
        (folder / "libnvrtc.so").symlink_to(path)


def run_with(folder, script, **variables):
    """Runs `script` with the stand-ins in `folder`, no OpenCL driver and no device named."""
    variables |= {"LD_LIBRARY_PATH": str(folder), "OCL_ICD_VENDORS": f"{folder}/"}
    environment = os.environ | {"GPUARRAY_DEVICE": ""} | variables
    command = [sys.executable, "-c", PREAMBLE + script]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done
