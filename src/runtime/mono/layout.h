/*
 * Where Mono 6.8 to 6.12 keep things on x86-64, in bytes from the start of the structure that each
 * comment names. Managed classes describe their own fields: see mono_field().
 */
#pragma once

enum {
    /* MonoDomain */
    DOMAIN_ID = 188,
    DOMAIN_VTABLES = 224, /* a GPtrArray */
    DOMAIN_JIT_TABLE = 328,
    DOMAIN_AOT_TABLE = 336,

    /* MonoJitInfoTable, and its chunks. Both are sorted by address. */
    JIT_TABLE_DOMAIN = 0,
    JIT_TABLE_COUNT = 8,
    JIT_TABLE_CHUNKS = 16,
    JIT_CHUNK_COUNT = 4,
    JIT_CHUNK_END = 8,
    JIT_CHUNK_ENTRIES = 24,
    JIT_CHUNK_CAPACITY = 64,

    /* MonoJitInfo */
    JIT_SUBJECT = 0, /* a method, a trampoline, or in the AOT table an image; 0 once freed */
    JIT_CODE = 16,
    JIT_UNWIND_INDEX = 24,
    JIT_CODE_SIZE = 28,
    JIT_FLAGS = 32,
    JIT_SEQUENCE_POINTS = 48,
    JIT_HAS_OWN_UNWIND = 1 << 20,
    JIT_IS_TRAMPOLINE = 1 << 28,

    /* MonoAotFileInfo */
    AOT_FORMAT = 0,
    AOT_CODE_START = 48,
    AOT_CODE_END = 56,
    AOT_CALLS = 64, /* a call instruction for each method */
    AOT_BLOB = 88,
    AOT_METHOD_OFFSETS = 120,
    AOT_UNWIND = 280,
    AOT_METHOD_COUNT = 324,
    AOT_CALL_SIZE = 5,
    AOT_OLDEST_FORMAT = 171,
    AOT_NEWEST_FORMAT = 172,
    AOT_HAS_UNWIND = 2,

    /* MonoMethod */
    METHOD_TOKEN = 4,
    METHOD_CLASS = 8,
    METHOD_NAME = 24,
    METHOD_FLAGS = 32,
    METHOD_WRAPPER_SHIFT = 2,
    METHOD_WRAPPER_MASK = 31,

    /* MonoClass */
    CLASS_FLAGS = 32,
    CLASS_PARENT = 40,
    CLASS_OUTER = 48,
    CLASS_IMAGE = 56,
    CLASS_NAME = 64,
    CLASS_NAMESPACE = 72,
    CLASS_VTABLE_SIZE = 84,
    CLASS_FIELDS = 144,
    CLASS_HAS_FINALIZER = 1 << 29,

    /* MonoClassField, and its MonoType */
    FIELD_TYPE = 0,
    FIELD_NAME = 8,
    FIELD_CLASS = 16,
    FIELD_OFFSET = 24,
    FIELD_SIZE = 32,
    TYPE_ATTRIBUTES = 8,
    TYPE_IS_STATIC = 0x10,
    TYPE_IS_LITERAL = 0x40,

    /* MonoVTable. The address of the static fields follows its methods. */
    VTABLE_CLASS = 0,
    VTABLE_DOMAIN = 16,
    VTABLE_FLAGS = 44,
    VTABLE_METHODS = 72,
    VTABLE_HAS_STATICS = 1 << 26,

    /* MonoObject, and MonoArray */
    OBJECT_VTABLE = 0,
    OBJECT_LOCK = 8, /* tagged: a monitor's address has OBJECT_IS_INFLATED */
    OBJECT_IS_INFLATED = 2,
    OBJECT_TAGS = 3,
    ARRAY_ITEMS = 32,

    /* MonoImage */
    IMAGE_DATA = 16,
    IMAGE_SIZE = 24,
    IMAGE_PATH = 32,

    /* MonoGHashTable */
    MANAGED_HASH_VALUES = 24,
    MANAGED_HASH_SIZE = 32,
    MANAGED_HASH_LABEL = 72,

    /* GHashTable, its slots, and GPtrArray */
    HASH_SLOTS = 16,
    HASH_SIZE = 24,
    SLOT_KEY = 0,
    SLOT_VALUE = 8,
    SLOT_NEXT = 16,
    POINTERS_ITEMS = 0,
    POINTERS_COUNT = 8,

    /* MonoThreadInfo, MonoJitTlsData, and a MonoLMF, which records a call out of managed code */
    THREAD_INFO_JIT = 1136,
    THREAD_JIT_LAST_CALL = 16,
    LAST_CALL_PREVIOUS = 0,
    LAST_CALL_OTHER_KINDS = 6, /* tags in that pointer, for trampolines and the interpreter */
    LAST_CALL_FP = 8,
    LAST_CALL_SP = 16,

    /* MonoThreadHandle: a GPtrArray of the condition variables on which its joiners sleep */
    THREAD_HANDLE_WAITERS = 16,

    /* MonoThreadsSync */
    MONITOR_STATUS = 0,
    MONITOR_DEPTH = 4,
    MONITOR_CONDITION = 40, /* a pointer */
    MONITOR_OWNER_MASK = 0xffff,
    MONITOR_WAITERS_SHIFT = 31,

    /* MonoW32Handle, and MonoW32HandleMutex */
    HANDLE_TYPE = 0,
    HANDLE_REFERENCES = 4,
    HANDLE_CONDITION = 56,
    HANDLE_DATA = 104,
    HANDLE_MUTEX = 2,
    HANDLE_NAMED_MUTEX = 5,
    HANDLE_LAST_TYPE = 7,
    MUTEX_OWNER = 0,
    MUTEX_DEPTH = 8,

    /* signal_info, in libMonoPosixHelper */
    SIGNAL_INFO_NUMBER = 0,
    SIGNAL_INFO_IS_INSTALLED = 24,

    /* TypeInitializationLock */
    INITIALISER_OWNER = 0,
    INITIALISER_IS_DONE = 12,
    INITIALISER_CONDITION = 56,
};
