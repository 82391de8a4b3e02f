#include "runtime/gpu/vendor.h"

/*
 * Read: the stacks of driver 580; NCCL's ras.cc, proxy.cc and profiler.cc, and the symbols of 2.26
 * and 2.32; PyTorch's ProcessGroupNCCL.cpp; jaxlib's util.cc.
 */
const struct vendor vendor_table[] = {
    {
        .driver = "libcuda.so*",
        .device_files = "/dev/nvidia*",
        .context_thread = "cuda-EvtHandlr",
        .context_files = "/dev/nvidia-uvm",
        .wrappers = "cuda[A-Z]*[!)]",
        .queries = "cu*Query*",
        .slow_calls = "cuInit|cu*CtxRetain|cuCtxCreate*|cuModule*|cuLibrary*|cuLink*|cuKernelGet*|"
                      "cuGraphInstantiate*|cuMemHost*|cuMemAllocHost*",

        .endless_waits = "*::BlockUntilReadyWithCancel*|c10d::ProcessGroupNCCL::Watchdog::join*|"
                         "c10d::ProcessGroupNCCL::waitForPendingWorks*",
        .timed_waits = "c10d::ProcessGroupNCCL::WorkNCCL::wait(*|"
                       "c10d::ProcessGroupNCCL::WorkNCCL::synchronizeInternal(*",

        .library = "libnccl.so*",
        .hosts = "libtorch_cuda.so|xla_cuda_plugin.so",
        .entries = "pnccl[A-Z]*|ncclCommInitRank|ncclCommInitRankConfig|ncclCommInitAll|"
                   "ncclCommSplit|ncclCommFinalize|ncclCommDestroy|ncclCommAbort|ncclGroupEnd|"
                   "ncclGroupEndInternal(*",
        .helpers = "ncclAsyncJobMain*",
        .exchanges = "bootstrap[A-Z]*|ncclSocket[A-Z]*|ncclProxyCallBlocking*",
        .loops = "asyncJobLaunch*|groupLaunch*|ncclCommEnsureReady*",
        .rendezvous = "c10d::ProcessGroupNCCL::broadcastUniqueNCCLID*|c10d::NCCLComm::waitReady*",
        .registry = {
            .list = "ncclComms",
            .length = "nNcclComms",
            .function = "ncclCommInitRank",
            .type = "ncclComm",
            .members = {
                [MEMBER_START_MAGIC] = "startMagic",
                [MEMBER_END_MAGIC] = "endMagic",
                [MEMBER_ID] = "commHash",
                [MEMBER_RANK] = "rank",
                [MEMBER_SIZE] = "nRanks",
                [MEMBER_OPERATIONS] = "opCount",
                [MEMBER_LAUNCHED] = "seqNumber",
            },
            .magic = 0x0280028002800280,
        },
    },
    { 0 },
};
