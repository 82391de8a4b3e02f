/* The constants of aarch64. arch.h says what each means, and is the one to include. */
#pragma once

enum {
    ARCH_FP = 29,
    ARCH_RETURN = 30,
    ARCH_SP = 31,
    ARCH_PC = 32,
    ARCH_REGISTERS = 33
};
#define ARCH_CALLEE_SAVED (UINT64_C(0x7ff) << 19)
#define ARCH_RED_ZONE 0
#define ARCH_ALIGNMENT UINT64_C(16)
#define ARCH_INSTRUCTION UINT64_C(4)
#define ARCH_BREAKPOINT_LENGTH 0 /* untried, so none is set */
#define ARCH_IS_X86_64 false

/* Neither is a number that the kernel gives. */
#define ARCH_OLD_CALL(name) (-2L)
#define ARCH_CALL_PAUSE (-3L)

/* glibc's pthread_t does not begin with a pointer to itself here, but `specific[0]` will do. */
#define ARCH_GLIBC_TID_OFFSET 208
#define ARCH_GLIBC_JOIN_STATE_OFFSET 1064
#define ARCH_GLIBC_SELF_OFFSET 784
#define ARCH_GLIBC_SELF_TARGET 272
#define ARCH_MUSL_NEXT_OFFSET 16
#define ARCH_MUSL_TID_OFFSET 32
#define ARCH_MUSL_JOIN_OFFSET 40

#define ARCH_HOTSPOT_BYTECODE_SLOT(version) 0

struct user_state {
    struct user_regs_struct general;
    uint64_t thread_pointer;
};
#define ARCH_REGISTER_SETS(SET) SET(NT_PRSTATUS, general), SET(NT_ARM_TLS, thread_pointer)
