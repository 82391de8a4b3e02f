/*
 * libunwind takes two locks, each with two system calls, for every step, and falls back on guesses
 * without saying so. So it is asked once per address, and never sees a real stack: it steps a frame
 * whose registers are symbolic, and the results show what it did to them.
 */
#include "stack/unwind_rule.h"

#include <dwarf.h>
#include <fcntl.h>
#include <libunwind-ptrace.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/proc.h"

/* libunwind exports this for remote unwinders, but declares it in no installed header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
                        unw_proc_info_t *info, int need_unwind_info, void *argument);

/*
 * A symbolic value is never a valid address. From the top: the mark, the number of loads that it
 * has been through, its register, and an offset that starts in the middle of its range.
 */
#define SYMBOL_MARK (UINT64_C(1) << 62)
#define SYMBOL_LOAD (UINT64_C(1) << 56)
#define SYMBOL_REGISTER (UINT64_C(1) << 48)
#define SYMBOL_ZERO (UINT64_C(1) << 40)

struct unwind_rule_reader {
    struct images *images;
    struct library *library;
    unw_addr_space_t space;
    void *ptrace_info;
    uint64_t address; /* the one being worked out */
};

/* libunwind-ptrace hands its own pointer to the accessors, and has no room in it for another. */
static struct unwind_rule_reader *current_reader;

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *argument)
{
    (void)space, (void)argument;
    if (write || number < 0 || number >= ARCH_REGISTERS)
        return -UNW_EBADREG;
    *value = number == ARCH_PC ? current_reader->address
                               : SYMBOL_MARK + (uint64_t)number * SYMBOL_REGISTER + SYMBOL_ZERO;
    return 0;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *argument)
{
    (void)space, (void)argument;
    if (write)
        return -UNW_EINVAL;
    if (address & SYMBOL_MARK) {
        *value = address + SYMBOL_LOAD;
        return 0;
    }
    return memory_read(current_reader->images->target->memory, address, value, sizeof *value)
               ? 0
               : -UNW_EINVAL;
}

/* Given any other file, such as an assembly of .NET, libunwind unmaps its memory twice. */
static bool is_elf_file(const char *path)
{
    struct stat file;
    char magic[SELFMAG];
    AUTO_CLOSE int fd = proc_open_regular(path, &file);

    return read(fd, magic, sizeof magic) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

static int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
                          int need_unwind_info, void *argument)
{
    const struct image *image = images_at(current_reader->images, ip);
    struct {
        uint8_t version, frame_encoding, count_encoding, table_encoding;
        int32_t frame;
        uint32_t count;
    } index;

    if (!image)
        return -UNW_ENOINFO;
    /* This goes by the file's name, which is right unless the file has been replaced. */
    if (!image->is_elf && !image->head->deleted && !current_reader->library->closed &&
        is_elf_file(image->head->path))
        return _UPT_find_proc_info(space, ip, info, need_unwind_info, argument);
    if (!memory_read(current_reader->images->target->memory, image->unwind_index, &index,
                     sizeof index) ||
        index.count_encoding != DW_EH_PE_udata4 ||
        index.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return -UNW_ENOINFO;

    unw_dyn_info_t table = {
        .start_ip = ip,
        .end_ip = ip + 1,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = { .segbase = image->unwind_index,
                   .table_data = image->unwind_index + sizeof index,
                   .table_len = index.count },
    };
    return search_unwind_table(space, ip, &table, info, need_unwind_info, argument);
}

static int no_dynamic_code(unw_addr_space_t space, unw_word_t *list, void *argument)
{
    (void)space, (void)argument;
    *list = 0;
    return -UNW_ENOINFO;
}

struct unwind_rule_reader *unwind_rule_reader_new(struct images *images, struct library *library)
{
    struct unwind_rule_reader *reader = alloc_zeroed(1, sizeof *reader);
    unw_accessors_t accessors = _UPT_accessors;

    accessors.access_reg = access_register;
    accessors.access_mem = access_memory;
    accessors.find_proc_info = find_procedure;
    accessors.get_dyn_info_list_addr = no_dynamic_code;
    *reader = (struct unwind_rule_reader){
        .images = images,
        .library = library,
        .space = alloc_checked(unw_create_addr_space(&accessors, 0)),
        .ptrace_info = alloc_checked(_UPT_create(images->target->tid)),
    };
    return reader;
}

void unwind_rule_reader_free(struct unwind_rule_reader *reader)
{
    _UPT_destroy(reader->ptrace_info);
    unw_destroy_addr_space(reader->space);
    free(reader);
}

static struct recipe decode(uint64_t symbol, uint64_t cfa)
{
    uint64_t loads = (symbol - SYMBOL_MARK) / SYMBOL_LOAD;
    uint64_t base = symbol % SYMBOL_LOAD / SYMBOL_REGISTER;
    int64_t offset = (int64_t)(symbol % SYMBOL_REGISTER - SYMBOL_ZERO);

    /* A function that realigns its stack stores the CFA, and saves registers relative to that. */
    if (loads == 2) {
        loads = 1;
        base = RULE_CFA;
        offset = (int64_t)(symbol - SYMBOL_LOAD - cfa);
    }
    return (struct recipe){
        .defined = loads <= 1 && base <= RULE_CFA && offset == (int32_t)offset,
        .stored = loads == 1,
        .base = (uint8_t)base,
        .offset = (int32_t)offset,
    };
}

static bool is_preserved(unsigned number)
{
    return number == ARCH_SP || number == ARCH_PC || (ARCH_CALLEE_SAVED >> number & 1);
}

static int skip_row(void *context, void *row, size_t size, unw_word_t start, unw_word_t end)
{
    (void)context, (void)row, (void)size, (void)start, (void)end;
    return 0;
}

/* Where libunwind cannot read a table, it silently takes the link register for the answer. */
static bool understands_table(unw_cursor_t cursor)
{
    return unw_reg_states_iterate(&cursor, skip_row, NULL) >= 0;
}

static struct unwind_rule ask_libunwind(struct unwind_rule_reader *reader, uint64_t address)
{
    struct unwind_rule rule = { RULE_NONE };
    unw_proc_info_t procedure;
    unw_cursor_t cursor;
    unw_word_t cfa, value;

    current_reader = reader;
    reader->address = address;
    if (unw_get_proc_info_by_ip(reader->space, address, &procedure, reader->ptrace_info) < 0 ||
        unw_init_remote(&cursor, reader->space, reader->ptrace_info) < 0)
        return rule;

    if (ARCH_HAS_LINK_REGISTER && !understands_table(cursor))
        return (struct unwind_rule){ RULE_NONE, .function_start = procedure.start_ip };

    int step = unw_step(&cursor);
    if (step < 0 || unw_get_reg(&cursor, UNW_REG_SP, &cfa) < 0)
        return rule;
    rule.kind = step > 0 ? RULE_STEP : RULE_OUTERMOST;
    rule.function_start = procedure.start_ip;
    for (unsigned i = 0; i < ARCH_REGISTERS; i++) {
        unw_regnum_t number = i == ARCH_PC ? UNW_REG_IP : (unw_regnum_t)i;

        if (is_preserved(i) && unw_get_reg(&cursor, number, &value) == 0)
            rule.recipes[i] = decode(value, cfa);
    }
    return rule;
}

static struct recipe recipe_from_row(Dwarf_Frame *row, unsigned number)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    unsigned column = number == ARCH_PC ? ARCH_RETURN : number;

    if (dwarf_frame_register(row, (int)column, room, &ops, &count) < 0)
        return (struct recipe){ 0 };

    /* No `ops` means unchanged, which for a return address is valid only in a link register. */
    if (count == 0)
        return (struct recipe){ .defined = number != ARCH_PC || (ARCH_HAS_LINK_REGISTER && !ops),
                                .base = (uint8_t)column };
    return (struct recipe){
        .defined = ops[0].atom == DW_OP_call_frame_cfa &&
                   (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst)),
        .stored = true,
        .base = RULE_CFA,
        .offset = count == 2 ? (int32_t)ops[1].number : 0,
    };
}

/* libunwind needs the index, which static programs lack; and Go has only .debug_frame. */
static struct unwind_rule ask_libdw(struct unwind_rule_reader *reader, struct image *image,
                                    uint64_t address)
{
    struct symbols *symbols = library_for_image(reader->library, reader->images->target, image);
    AUTO_FREE Dwarf_Frame *row =
        symbols ? symbols_unwind_row(symbols, address - image->bias) : NULL;
    struct unwind_rule rule = { RULE_NONE };
    Dwarf_Op *cfa;
    size_t count;

    if (!row || dwarf_frame_cfa(row, &cfa, &count) < 0 || count != 1 || cfa->atom != DW_OP_bregx ||
        cfa->number >= ARCH_REGISTERS)
        return rule;
    for (unsigned i = 0; i < ARCH_REGISTERS; i++) {
        if (is_preserved(i))
            rule.recipes[i] = recipe_from_row(row, i);
    }
    rule.recipes[ARCH_SP] =
        (struct recipe){ true, false, (uint8_t)cfa->number, (int32_t)cfa->number2 };
    rule.kind = rule.recipes[ARCH_PC].defined ? RULE_STEP : RULE_OUTERMOST;
    return rule;
}

struct unwind_rule unwind_rule_read(struct unwind_rule_reader *reader, uint64_t address)
{
    struct image *image = images_at(reader->images, address);

    if (image && image->is_elf && !image->unwind_index)
        return ask_libdw(reader, image, address);

    /* Before 1.7, libunwind finds but cannot read the table of code that signs return addresses. */
    struct unwind_rule rule = ask_libunwind(reader, address);
    if (ARCH_HAS_LINK_REGISTER && image && rule.kind == RULE_NONE && rule.function_start) {
        uint64_t start = rule.function_start;

        rule = ask_libdw(reader, image, address);
        rule.function_start = start;
    }
    return rule;
}

static bool follow(const struct recipe *recipe, struct memory *memory,
                   const struct registers *registers, uint64_t cfa, uint64_t *value)
{
    if (!recipe->defined || (recipe->base != RULE_CFA && !registers_have(registers, recipe->base)))
        return false;
    *value = (recipe->base == RULE_CFA ? cfa : registers->value[recipe->base]) +
             (uint64_t)(int64_t)recipe->offset;
    return !recipe->stored || memory_read(memory, *value, value, sizeof *value);
}

bool unwind_rule_apply(const struct unwind_rule *rule, struct memory *memory,
                       struct registers *registers)
{
    struct registers caller = { 0 };
    uint64_t cfa, value;

    if (!follow(&rule->recipes[ARCH_SP], memory, registers, 0, &cfa))
        return false;
    for (unsigned i = 0; i < ARCH_REGISTERS; i++) {
        if (follow(&rule->recipes[i], memory, registers, cfa, &value))
            registers_set(&caller, i, value);
    }
    if (!registers_have(&caller, ARCH_PC))
        return false;
    caller.value[ARCH_PC] = arch_strip_address(caller.value[ARCH_PC]);
    *registers = caller;
    return true;
}

bool unwind_rule_is_leaf(const struct unwind_rule *rule)
{
    const struct recipe *pc = &rule->recipes[ARCH_PC];
    return pc->defined && !pc->stored && pc->base == ARCH_RETURN && ARCH_HAS_LINK_REGISTER;
}

bool unwind_rule_saved_at(const struct unwind_rule *rule, unsigned number, int64_t *offset)
{
    const struct recipe *cfa = &rule->recipes[ARCH_SP], *saved = &rule->recipes[number];

    *offset = (int64_t)saved->offset + (saved->base == RULE_CFA ? cfa->offset : 0);
    return cfa->defined && !cfa->stored && cfa->base == ARCH_SP && saved->defined &&
           saved->stored && (saved->base == ARCH_SP || saved->base == RULE_CFA);
}
