/* The common instructions of x86-64, by what each does to the general registers and to memory. */
#pragma once

#include "sample/memory.h"

enum x86_operation {
    X86_UNKNOWN,
    X86_NOTHING,
    X86_MOVE,
    X86_MOVE_IF,
    X86_ADDRESS, /* lea */
    X86_ADD,
    X86_SUBTRACT,
    X86_XOR,
    X86_COMPARE,
    X86_TEST,
    X86_SPOIL,    /* `to` and the flags become something */
    X86_EXCHANGE, /* so do `from` and rax */
    X86_PUSH,
    X86_POP,
    X86_LEAVE,
    X86_CALL,
    X86_JUMP,
    X86_JUMP_IF,
    X86_RETURN,
    X86_TRAP,
};

/* As instructions number them. */
enum {
    X86_RAX,
    X86_RSP = 4,
    X86_RBP,
    X86_RDI = 7,
    X86_REGISTERS = 16,
    X86_NO_REGISTER = X86_REGISTERS,
};

struct x86_operand {
    enum {
        X86_OPAQUE, /* nothing that can be followed, such as a thread's local variable */
        X86_CONSTANT,
        X86_REGISTER,
        X86_HIGH_BYTE, /* of `base` */
        X86_MEMORY,    /* at base + index * scale + value */
    } kind;
    unsigned base, index, scale;
    uint64_t value;
};

struct x86_instruction {
    enum x86_operation operation;
    struct x86_operand to, from; /* a jump or a call has its target in `from` */
    unsigned width;              /* of the operands, in bytes */
    unsigned condition;          /* the low four bits of the opcode */
    uint64_t next;               /* the address after it */
};

struct x86_instruction x86_decode(struct memory *memory, uint64_t address);
