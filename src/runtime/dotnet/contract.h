/* Where CoreCLR keeps things. Since .NET 10 it says so itself, in JSON that it exports. */
#pragma once

#include "runtime/assembly/lines.h"
#include "runtime/runtime.h"

#define CORECLR_FILE "libcoreclr.so"

/* X(name, type, field). The field "!" is the type's size. */
#define CLR_FIELDS(X)                                                                              \
    X(STORE_FIRST_LINK, ThreadStore, FirstThreadLink)                                              \
    X(THREAD_LINK, Thread, LinkNext)                                                               \
    X(THREAD_TID, Thread, OSId)                                                                    \
    X(THREAD_STATE, Thread, State)                                                                 \
    X(THREAD_FRAME, Thread, Frame)                                                                 \
    X(FRAME_NEXT, Frame, Next)                                                                     \
    X(CALL_SP, InlinedCallFrame, CallSiteSP)                                                       \
    X(CALL_PC, InlinedCallFrame, CallerReturnAddress)                                              \
    X(CALL_FP, InlinedCallFrame, CalleeSavedFP)                                                    \
    X(FRAME_TRANSITION, FramedMethodFrame, TransitionBlockPtr)                                     \
    X(TRANSITION_SIZE, TransitionBlock, !)                                                         \
    X(TRANSITION_PC, TransitionBlock, ReturnAddress)                                               \
    X(TRANSITION_REGISTERS, TransitionBlock, CalleeSavedRegisters)                                 \
    X(REGISTERS_FP, CalleeSavedRegisters, Rbp)                                                     \
    X(MAP_TOP, RangeSectionMap, TopLevelData)                                                      \
    X(FRAGMENT_NEXT, RangeSectionFragment, Next)                                                   \
    X(FRAGMENT_START, RangeSectionFragment, RangeBegin)                                            \
    X(FRAGMENT_END, RangeSectionFragment, RangeEndOpen)                                            \
    X(FRAGMENT_SECTION, RangeSectionFragment, RangeSection)                                        \
    X(SECTION_START, RangeSection, RangeBegin)                                                     \
    X(SECTION_HEAP, RangeSection, HeapList)                                                        \
    X(SECTION_MODULE, RangeSection, R2RModule)                                                     \
    X(HEAP_MAP_BASE, CodeHeapListNode, MapBase)                                                    \
    X(HEAP_MAP, CodeHeapListNode, HeaderMap)                                                       \
    X(HEADER_METHOD, RealCodeHeader, MethodDesc)                                                   \
    X(HEADER_FUNCTION_COUNT, RealCodeHeader, NumUnwindInfos)                                       \
    X(HEADER_FUNCTIONS, RealCodeHeader, UnwindInfos)                                               \
    X(MODULE_READY, Module, ReadyToRunInfo)                                                        \
    X(READY_COMPOSITE, ReadyToRunInfo, CompositeInfo)                                              \
    X(READY_FUNCTION_COUNT, ReadyToRunInfo, NumRuntimeFunctions)                                   \
    X(READY_FUNCTIONS, ReadyToRunInfo, RuntimeFunctions)                                           \
    X(READY_METHODS, ReadyToRunInfo, EntryPointToMethodDescMap)                                    \
    X(HASH_BUCKETS, HashMap, Buckets)                                                              \
    X(METHOD_TOKEN, MethodDesc, Flags3AndTokenRemainder)                                           \
    X(METHOD_INDEX, MethodDesc, ChunkIndex)                                                        \
    X(METHOD_FLAGS, MethodDesc, Flags)                                                             \
    X(DYNAMIC_NAME, DynamicMethodDesc, MethodName)                                                 \
    X(CHUNK_SIZE, MethodDescChunk, !)                                                              \
    X(CHUNK_TYPE, MethodDescChunk, MethodTable)                                                    \
    X(CHUNK_TOKEN, MethodDescChunk, FlagsAndTokenRange)                                            \
    X(TYPE_TOKEN, MethodTable, MTFlags2)                                                           \
    X(TYPE_MODULE, MethodTable, Module)                                                            \
    X(MODULE_ASSEMBLY, Module, PEAssembly)                                                         \
    X(ASSEMBLY_IMAGE, PEAssembly, PEImage)                                                         \
    X(IMAGE_LAYOUT, PEImage, LoadedImageLayout)                                                    \
    X(LAYOUT_BASE, PEImageLayout, Base)                                                            \
    X(LAYOUT_SIZE, PEImageLayout, Size)                                                            \
    X(LAYOUT_FLAGS, PEImageLayout, Flags)                                                          \
    X(SYNC_ENTRY_SIZE, SyncTableEntry, !)                                                          \
    X(SYNC_ENTRY_BLOCK, SyncTableEntry, SyncBlock)

/* X(name, global): a constant, or the address of a variable. */
#define CLR_GLOBALS(X)                                                                             \
    X(THREAD_STORE, ThreadStore)                                                                   \
    X(CODE_MAP, ExecutionManagerCodeRangeMapAddress)                                               \
    X(SYNC_TABLE, SyncTableEntries)                                                                \
    X(TOKEN_BITS, MethodDescTokenRemainderBitCount)                                                \
    X(METHOD_ALIGNMENT, MethodDescAlignment)                                                       \
    X(INLINED_CALL, InlinedCallFrameIdentifier)                                                    \
    X(PRESTUB_CALL, PrestubMethodFrameIdentifier)                                                  \
    X(DISPATCH_CALL, StubDispatchFrameIdentifier)                                                  \
    X(EXTERNAL_CALL, ExternalMethodFrameIdentifier)                                                \
    X(HELPER_CALL, DynamicHelperFrameIdentifier)

#define CLR_ENUMERATOR(name, ...) CLR_##name,
enum clr_fact {
    CLR_FIELDS(CLR_ENUMERATOR) CLR_GLOBALS(CLR_ENUMERATOR) CLR_FACTS
};

struct clr {
    const struct target *target; /* NULL until it is read */
    const char *obstacle;        /* why the runtime cannot be read, or NULL */
    uint64_t facts[CLR_FACTS];
    struct assembly_lines *lines;
};

void clr_read_contract(struct clr *clr, const struct inspection *inspection);

/* A field of an object. 0 if it cannot be read. */
uint64_t clr_u64(const struct clr *clr, uint64_t object, enum clr_fact field);
uint32_t clr_u32(const struct clr *clr, uint64_t object, enum clr_fact field);
