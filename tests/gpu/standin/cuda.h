/* The stand-in for CUDA: one stream, on one GPU, for each process. The calls have the real names,
 * but take only what can be seen from outside. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* What nvidia-smi shows while a kernel runs. */
enum load {
    LOAD_IDLE,
    LOAD_NCCL,      /* waits for other ranks */
    LOAD_TINY,      /* a very small model */
    LOAD_POLLING,   /* spins on every core */
    LOAD_REGISTERS, /* computes, and moves no memory */
    LOAD_TRAINING,
    LOAD_TENSORS,
    LOADS,
};

/* It uses no CPU. It lasts for `ms`, and then until `*flag` has reached `target`. */
struct kernel {
    enum load load;
    int ms;
    const unsigned *flag; /* or NULL */
    unsigned target;
    unsigned *arrivals; /* or NULL: it adds 1 to this when it starts */
};

enum schedule {
    cudaDeviceScheduleAuto = 0,
    cudaDeviceScheduleBlockingSync = 4
};

/* The driver. All but cuInit make the context if there is none. */
int cuInit(void);
int cuCtxSetFlags(enum schedule wanted);
int cuLaunchKernel(const struct kernel *kernel);
int cuLaunchHostFunc(void (*function)(void *), void *argument);
int cuStreamQuery(void);
int cuStreamSynchronize(void);
int cuCtxSynchronize_v2(void);

/* The runtime, which nvcc links into the program. */
int cudaSetDeviceFlags(enum schedule schedule);
int cudaLaunchKernel(enum load load, int ms);
int cudaLaunchKernelExC(const struct kernel *kernel);
int cudaLaunchHostFunc(void (*function)(void *), void *argument);
int cudaStreamQuery(void);
int cudaStreamSynchronize(void);
int cudaDeviceSynchronize(void);

#ifdef __cplusplus
}
#endif
