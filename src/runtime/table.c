#include "runtime/runtime.h"

extern const struct runtime native_runtime, shell_runtime, bash_runtime, make_runtime,
    timeout_runtime, perl_runtime, r_runtime, ruby_runtime, julia_runtime, dotnet_runtime,
    mono_runtime, jvm_runtime, cpython_runtime, node_runtime, go_runtime, mpi_runtime,
    mpirun_runtime, gloo_runtime, yield_runtime, openmp_runtime, gpu_runtime, wrapper_runtime,
    srun_runtime;

const struct runtime *const runtime_table[] = {
    &native_runtime, &shell_runtime,   &bash_runtime,    &make_runtime,  &timeout_runtime,
    &perl_runtime,   &r_runtime,       &ruby_runtime,    &julia_runtime, &dotnet_runtime,
    &mono_runtime,   &jvm_runtime,     &cpython_runtime, &node_runtime,  &go_runtime,
    &mpi_runtime,    &mpirun_runtime,  &gloo_runtime,    &yield_runtime, &openmp_runtime,
    &gpu_runtime,    &wrapper_runtime, &srun_runtime,    NULL,
};
