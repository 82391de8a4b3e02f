/* See volume 2, appendix A, of Intel's manual. What is not in the table is X86_UNKNOWN. */
#include "stack/x86.h"

#include <string.h>

#include "base/vec.h"

#define LONGEST 15
#define ESCAPED 0x100U /* the opcode follows 0x0f */
#define ANY 0xff

enum rex {
    REX_BASE = 1,
    REX_INDEX = 2,
    REX_REGISTER = 4,
    REX_WIDE = 8,
};

/* Where an operand is given. */
enum source {
    NONE,
    EITHER,   /* the ModRM byte's register or memory */
    STORED,   /* the same, but a register is one for vectors */
    NAMED,    /* its register */
    EMBEDDED, /* the opcode's low three bits */
    RAX,
    ONE,
    BYTE,
    WORD_OR_LONG,
    FULL,
    NEAR,
    FAR,
};

static const struct form {
    uint16_t first, last;
    uint8_t extensions; /* a bit for each value of the ModRM byte's register */
    enum x86_operation operation;
    enum source to, from;
    unsigned width; /* 0: as the prefixes say */
} forms[] = {
    { 0x50, 0x57, ANY, X86_PUSH, NONE, EMBEDDED, 8 },
    { 0x58, 0x5f, ANY, X86_POP, EMBEDDED, NONE, 8 },
    { 0x63, 0x63, ANY, X86_SPOIL, NAMED, EITHER, 0 },
    { 0x70, 0x7f, ANY, X86_JUMP_IF, NONE, NEAR, 8 },
    { 0x84, 0x84, ANY, X86_TEST, EITHER, NAMED, 1 },
    { 0x85, 0x85, ANY, X86_TEST, EITHER, NAMED, 0 },
    { 0x87, 0x87, ANY, X86_EXCHANGE, EITHER, NAMED, 0 },
    { 0x88, 0x88, ANY, X86_MOVE, EITHER, NAMED, 1 },
    { 0x89, 0x89, ANY, X86_MOVE, EITHER, NAMED, 0 },
    { 0x8b, 0x8b, ANY, X86_MOVE, NAMED, EITHER, 0 },
    { 0x8d, 0x8d, ANY, X86_ADDRESS, NAMED, EITHER, 0 },
    { 0x90, 0x90, ANY, X86_NOTHING, NONE, NONE, 0 },
    { 0x98, 0x98, ANY, X86_SPOIL, RAX, NONE, 0 },
    { 0xa8, 0xa8, ANY, X86_TEST, RAX, BYTE, 1 },
    { 0xb8, 0xbf, ANY, X86_MOVE, EMBEDDED, FULL, 0 },
    { 0xc1, 0xc1, ANY, X86_SPOIL, EITHER, BYTE, 0 },
    { 0xc3, 0xc3, ANY, X86_RETURN, NONE, NONE, 8 },
    { 0xc6, 0xc6, 0x01, X86_MOVE, EITHER, BYTE, 1 },
    { 0xc7, 0xc7, 0x01, X86_MOVE, EITHER, WORD_OR_LONG, 0 },
    { 0xc9, 0xc9, ANY, X86_LEAVE, NONE, NONE, 8 },
    { 0xcc, 0xcc, ANY, X86_TRAP, NONE, NONE, 0 },
    { 0xd1, 0xd1, ANY, X86_SPOIL, EITHER, NONE, 0 },
    { 0xe8, 0xe8, ANY, X86_CALL, NONE, FAR, 8 },
    { 0xe9, 0xe9, ANY, X86_JUMP, NONE, FAR, 8 },
    { 0xeb, 0xeb, ANY, X86_JUMP, NONE, NEAR, 8 },
    { 0xf4, 0xf4, ANY, X86_TRAP, NONE, NONE, 0 },
    { 0xf6, 0xf6, 0x01, X86_TEST, EITHER, BYTE, 1 },
    { 0xf7, 0xf7, 0x01, X86_TEST, EITHER, WORD_OR_LONG, 0 },
    { 0xf7, 0xf7, 0x0c, X86_SPOIL, EITHER, NONE, 0 },
    { 0xff, 0xff, 0x01, X86_ADD, EITHER, ONE, 0 },
    { 0xff, 0xff, 0x02, X86_SUBTRACT, EITHER, ONE, 0 },
    { 0xff, 0xff, 0x04, X86_CALL, NONE, EITHER, 8 },
    { 0xff, 0xff, 0x10, X86_JUMP, NONE, EITHER, 8 },
    { 0xff, 0xff, 0x40, X86_PUSH, NONE, EITHER, 8 },
    { ESCAPED | 0x0b, ESCAPED | 0x0b, ANY, X86_TRAP, NONE, NONE, 0 },
    { ESCAPED | 0x10, ESCAPED | 0x10, ANY, X86_NOTHING, NONE, STORED, 16 },
    { ESCAPED | 0x11, ESCAPED | 0x11, ANY, X86_MOVE, STORED, NONE, 16 },
    { ESCAPED | 0x1e, ESCAPED | 0x1f, ANY, X86_NOTHING, NONE, STORED, 0 },
    { ESCAPED | 0x28, ESCAPED | 0x28, ANY, X86_NOTHING, NONE, STORED, 16 },
    { ESCAPED | 0x29, ESCAPED | 0x29, ANY, X86_MOVE, STORED, NONE, 16 },
    { ESCAPED | 0x40, ESCAPED | 0x4f, ANY, X86_MOVE_IF, NAMED, EITHER, 0 },
    { ESCAPED | 0x57, ESCAPED | 0x57, ANY, X86_NOTHING, NONE, STORED, 16 },
    { ESCAPED | 0x6c, ESCAPED | 0x6f, ANY, X86_NOTHING, NONE, STORED, 16 },
    { ESCAPED | 0x7f, ESCAPED | 0x7f, ANY, X86_MOVE, STORED, NONE, 16 },
    { ESCAPED | 0x80, ESCAPED | 0x8f, ANY, X86_JUMP_IF, NONE, FAR, 8 },
    { ESCAPED | 0x90, ESCAPED | 0x9f, ANY, X86_MOVE, EITHER, NONE, 1 },
    { ESCAPED | 0xb1, ESCAPED | 0xb1, ANY, X86_EXCHANGE, EITHER, NAMED, 0 },
    { ESCAPED | 0xb6, ESCAPED | 0xb7, ANY, X86_SPOIL, NAMED, EITHER, 0 },
    { ESCAPED | 0xef, ESCAPED | 0xef, ANY, X86_NOTHING, NONE, STORED, 16 },
};

struct decoding {
    const uint8_t *at;
    unsigned rex, opcode, modrm, width;
    bool is_local; /* memory is that of a segment */
    struct x86_operand *relative;
};

/* Eight operations share one pattern of opcodes, and again the extensions of 0x80 to 0x83. */
static struct form find_arithmetic(unsigned opcode, unsigned extension)
{
    static const enum x86_operation operations[] = {
        X86_ADD, X86_SPOIL, X86_SPOIL, X86_SPOIL, X86_SPOIL, X86_SUBTRACT, X86_XOR, X86_COMPARE
    };
    static const enum source operands[][2] = { { EITHER, NAMED }, { EITHER, NAMED },
                                               { NAMED, EITHER }, { NAMED, EITHER },
                                               { RAX, BYTE },     { RAX, WORD_OR_LONG } };
    unsigned width = opcode & 1 ? 0 : 1, column = opcode & 7;

    if (opcode < 0x40 && column < ARRAY_COUNT(operands))
        return (struct form){
            .operation = operations[opcode >> 3], operands[column][0], operands[column][1], width
        };
    if (opcode == 0x80 || opcode == 0x81 || opcode == 0x83)
        return (struct form){
            .operation = operations[extension], EITHER, opcode == 0x81 ? WORD_OR_LONG : BYTE, width
        };
    return (struct form){ 0 };
}

static struct form find_form(unsigned opcode, unsigned extension)
{
    ARRAY_EACH (form, forms) {
        if (form->first <= opcode && opcode <= form->last && form->extensions >> extension & 1)
            return *form;
    }
    return find_arithmetic(opcode, extension);
}

static uint64_t take_signed(struct decoding *decoding, unsigned size)
{
    uint64_t value = 0, sign = UINT64_C(1) << (8 * size - 1);

    memcpy(&value, decoding->at, size);
    decoding->at += size;
    return (value ^ sign) - sign;
}

static unsigned extend(const struct decoding *decoding, unsigned bits, enum rex extension)
{
    return (bits & 7) | (decoding->rex & extension ? 8 : 0);
}

static struct x86_operand name_register(const struct decoding *decoding, unsigned number)
{
    if (decoding->width == 1 && !decoding->rex && number >= 4)
        return (struct x86_operand){ X86_HIGH_BYTE, .base = number - 4 };
    return (struct x86_operand){ X86_REGISTER, .base = number };
}

static void take_memory(struct decoding *decoding, struct x86_operand *operand)
{
    unsigned mode = decoding->modrm >> 6, base = decoding->modrm;
    bool has_index = (base & 7) == X86_RSP;

    *operand = (struct x86_operand){ decoding->is_local ? X86_OPAQUE : X86_MEMORY,
                                     .index = X86_NO_REGISTER };
    if (has_index) {
        base = *decoding->at++;

        unsigned index = extend(decoding, base >> 3, REX_INDEX);
        operand->index = index == X86_RSP ? X86_NO_REGISTER : index;
        operand->scale = 1U << (base >> 6);
    }

    bool is_absolute = mode == 0 && (base & 7) == X86_RBP;
    operand->base = is_absolute ? X86_NO_REGISTER : extend(decoding, base, REX_BASE);
    if (mode > 0 || is_absolute)
        operand->value = take_signed(decoding, mode == 1 ? 1 : 4);
    if (is_absolute && !has_index)
        decoding->relative = operand;
}

static void take_constant(struct decoding *decoding, struct x86_operand *operand, unsigned size)
{
    *operand = (struct x86_operand){ X86_CONSTANT, .value = take_signed(decoding, size) };
}

static void take_operand(struct decoding *decoding, enum source source, struct x86_operand *operand)
{
    switch (source) {
    case NONE:
        break;
    case EITHER:
    case STORED:
        if (decoding->modrm >> 6 != 3)
            take_memory(decoding, operand);
        else if (source == EITHER)
            *operand = name_register(decoding, extend(decoding, decoding->modrm, REX_BASE));
        break;
    case NAMED:
        *operand = name_register(decoding, extend(decoding, decoding->modrm >> 3, REX_REGISTER));
        break;
    case EMBEDDED:
        *operand = name_register(decoding, extend(decoding, decoding->opcode, REX_BASE));
        break;
    case RAX:
        *operand = name_register(decoding, X86_RAX);
        break;
    case ONE:
        *operand = (struct x86_operand){ X86_CONSTANT, .value = 1 };
        break;
    case BYTE:
        take_constant(decoding, operand, 1);
        break;
    case WORD_OR_LONG:
    case FULL:
        take_constant(decoding, operand,
                      source == FULL || decoding->width == 2 ? decoding->width : 4);
        break;
    case NEAR:
    case FAR:
        take_constant(decoding, operand, source == NEAR ? 1 : 4);
        decoding->relative = operand;
        break;
    }
}

static void take_opcode(struct decoding *decoding, const uint8_t *end)
{
    for (; decoding->at < end && *decoding->at &&
           strchr("\x2e\x3e\x64\x66\x67\xf0\xf2\xf3", *decoding->at);
         decoding->at++) {
        decoding->is_local |= *decoding->at == 0x64 || *decoding->at == 0x67;
        decoding->width = *decoding->at == 0x66 ? 2 : decoding->width;
    }
    if ((*decoding->at & 0xf0) == 0x40)
        decoding->rex = *decoding->at++;
    if (decoding->rex & REX_WIDE)
        decoding->width = 8;
    decoding->opcode = *decoding->at++;
    if (decoding->opcode == 0x0f)
        decoding->opcode = ESCAPED | *decoding->at++;
}

static bool has_modrm(enum source source)
{
    return source == EITHER || source == STORED;
}

struct x86_instruction x86_decode(struct memory *memory, uint64_t address)
{
    uint8_t code[2 * LONGEST + 1] = { 0 };
    struct decoding decoding = { code, .width = 4 };

    if (!memory_read(memory, address, code, LONGEST))
        return (struct x86_instruction){ 0 };
    take_opcode(&decoding, code + LONGEST);

    /* With that prefix, the nop exchanges r8. */
    if (decoding.opcode == 0x90 && decoding.rex & REX_BASE)
        return (struct x86_instruction){ 0 };

    struct form form = find_form(decoding.opcode, *decoding.at >> 3 & 7);
    struct x86_instruction instruction = { form.operation, .condition = decoding.opcode & 15 };

    instruction.width = decoding.width = form.width ?: decoding.width;
    if (has_modrm(form.to) || has_modrm(form.from))
        decoding.modrm = *decoding.at++;
    take_operand(&decoding, form.to, &instruction.to);
    take_operand(&decoding, form.from, &instruction.from);
    instruction.next = address + (uint64_t)(decoding.at - code);
    if (decoding.relative)
        decoding.relative->value += instruction.next;
    return instruction;
}
