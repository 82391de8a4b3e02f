/*
 * What is wanted from HotSpot's tables. Here a class is a Klass, code is a ConstMethod, a blob is
 * any machine code, an nmethod is a compiled method, and a place is a PcDesc.
 */
#pragma once

/* X(key, name...): HotSpot's own names for it, which are several if it has moved. */
#define VM_REQUIRED_KEYS(X)                                                                        \
    /* Offsets of members. */                                                                      \
    X(VM_ANCHOR_FP, "JavaFrameAnchor::_last_Java_fp")                                              \
    X(VM_ANCHOR_PC, "JavaFrameAnchor::_last_Java_pc")                                              \
    X(VM_ANCHOR_SP, "JavaFrameAnchor::_last_Java_sp")                                              \
    X(VM_ARRAY_DATA, "Array<u2>::_data")                                                           \
    X(VM_BLOB_CODE, "CodeBlob::_code_begin", "CodeBlob::_code_offset")                             \
    X(VM_BLOB_FRAME_WORDS, "CodeBlob::_frame_size")                                                \
    X(VM_BLOB_LENGTH, "CodeBlob::_size")                                                           \
    X(VM_BLOB_NAME, "CodeBlob::_name")                                                             \
    X(VM_BLOCK_USED, "HeapBlock::Header::_used")                                                   \
    X(VM_CLASS_FIELDS, "InstanceKlass::_fields", "InstanceKlass::_fieldinfo_stream")               \
    X(VM_CLASS_INIT_STATE, "InstanceKlass::_init_state")                                           \
    X(VM_CLASS_INIT_THREAD, "InstanceKlass::_init_thread")                                         \
    X(VM_CLASS_LAYOUT, "Klass::_layout_helper")                                                    \
    X(VM_CLASS_LOADER_DATA, "Klass::_class_loader_data", "InstanceKlass::_class_loader_data")      \
    X(VM_CLASS_MIRROR, "Klass::_java_mirror")                                                      \
    X(VM_CLASS_NAME, "Klass::_name")                                                               \
    X(VM_CLASS_POOL, "InstanceKlass::_constants")                                                  \
    X(VM_CLASS_SIBLING, "Klass::_next_sibling")                                                    \
    X(VM_CLASS_SUBCLASS, "Klass::_subklass")                                                       \
    X(VM_CLASS_SUPER, "Klass::_super")                                                             \
    X(VM_CODE_FLAGS, "ConstMethod::_flags", "ConstMethod::_flags._flags")                          \
    X(VM_CODE_LENGTH, "ConstMethod::_code_size")                                                   \
    X(VM_CODE_NAME, "ConstMethod::_name_index")                                                    \
    X(VM_CODE_POOL, "ConstMethod::_constants")                                                     \
    X(VM_FLAG_NAME, "JVMFlag::_name", "Flag::_name")                                               \
    X(VM_FLAG_VALUE, "JVMFlag::_addr", "Flag::_addr")                                              \
    X(VM_GROWABLE_DATA, "GrowableArray<int>::_data")                                               \
    X(VM_GROWABLE_LENGTH, "GrowableArrayBase::_len", "GenericGrowableArray::_len")                 \
    X(VM_HEAP_MEMORY, "CodeHeap::_memory")                                                         \
    X(VM_HEAP_SEGMENT_SHIFT, "CodeHeap::_log2_segment_size")                                       \
    X(VM_HEAP_SEGMENTS, "CodeHeap::_segmap")                                                       \
    X(VM_LOADER_DATA_LOADER, "ClassLoaderData::_class_loader")                                     \
    X(VM_METHOD_ACCESS, "Method::_access_flags")                                                   \
    X(VM_METHOD_CODE, "Method::_constMethod")                                                      \
    X(VM_MONITOR_OBJECT, "ObjectMonitor::_object")                                                 \
    X(VM_MONITOR_OWNER, "ObjectMonitor::_owner")                                                   \
    X(VM_NMETHOD_METHOD, "nmethod::_method", "CompiledMethod::_method")                            \
    X(VM_NMETHOD_ORIGINAL_PC, "nmethod::_orig_pc_offset")                                          \
    X(VM_NMETHOD_PLACES, "nmethod::_scopes_pcs_offset")                                            \
    X(VM_NMETHOD_SCOPES, "nmethod::_scopes_data_offset", "CompiledMethod::_scopes_data_begin")     \
    X(VM_NMETHOD_STUBS, "nmethod::_stub_offset")                                                   \
    X(VM_OBJECT_CLASS, "oopDesc::_metadata._klass")                                                \
    X(VM_OS_THREAD_ID, "OSThread::_thread_id")                                                     \
    X(VM_PLACE_PC, "PcDesc::_pc_offset")                                                           \
    X(VM_PLACE_SCOPE, "PcDesc::_scope_decode_offset")                                              \
    X(VM_POOL_CLASS, "ConstantPool::_pool_holder")                                                 \
    X(VM_POOL_LENGTH, "ConstantPool::_length")                                                     \
    X(VM_QUEUE_BUFFER, "StubQueue::_stub_buffer")                                                  \
    X(VM_QUEUE_LIMIT, "StubQueue::_buffer_limit")                                                  \
    X(VM_SPACE_HIGH, "VirtualSpace::_high")                                                        \
    X(VM_SPACE_LOW, "VirtualSpace::_low")                                                          \
    X(VM_SYMBOL_LENGTH, "Symbol::_length")                                                         \
    X(VM_SYMBOL_TEXT, "Symbol::_body")                                                             \
    X(VM_THREAD_ANCHOR, "JavaThread::_anchor")                                                     \
    X(VM_THREAD_AWAITED_MONITOR, "JavaThread::_current_waiting_monitor",                           \
      "Thread::_current_waiting_monitor")                                                          \
    X(VM_THREAD_OBJECT, "JavaThread::_threadObj")                                                  \
    X(VM_THREAD_OS_THREAD, "JavaThread::_osthread", "Thread::_osthread")                           \
    X(VM_THREAD_PENDING_MONITOR, "JavaThread::_current_pending_monitor",                           \
      "Thread::_current_pending_monitor")                                                          \
    X(VM_THREAD_STACK_BASE, "JavaThread::_stack_base")                                             \
    X(VM_THREAD_STACK_LENGTH, "JavaThread::_stack_size")                                           \
    X(VM_WRAPPER_ANCHOR, "JavaCallWrapper::_anchor")                                               \
    /* Addresses of variables. */                                                                  \
    X(VM_CALL_STUB_RETURN, "StubRoutines::_call_stub_return_address")                              \
    X(VM_FLAG_COUNT, "JVMFlag::numFlags", "Flag::numFlags")                                        \
    X(VM_FLAGS, "JVMFlag::flags", "Flag::flags")                                                   \
    X(VM_INTERPRETER, "AbstractInterpreter::_code")                                                \
    X(VM_MIRROR_CLASS_OFFSET, "java_lang_Class::_klass_offset")                                    \
    X(VM_NARROW_CLASS_BASE, "CompressedKlassPointers::_base",                                      \
      "CompressedKlassPointers::_narrow_klass._base", "Universe::_narrow_klass._base")             \
    X(VM_NARROW_CLASS_SHIFT, "CompressedKlassPointers::_shift",                                    \
      "CompressedKlassPointers::_narrow_klass._shift", "Universe::_narrow_klass._shift")           \
    X(VM_NARROW_OBJECT_BASE, "CompressedOops::_base", "CompressedOops::_narrow_oop._base",         \
      "Universe::_narrow_oop._base")                                                               \
    X(VM_NARROW_OBJECT_SHIFT, "CompressedOops::_shift", "CompressedOops::_narrow_oop._shift",      \
      "Universe::_narrow_oop._shift")                                                              \
    X(VM_THREAD_CLASS, "vmClasses::_klasses[static_cast<int>(vmClassID::Thread_klass_knum)]",      \
      "SystemDictionary::_well_known_klasses[SystemDictionary::Thread_klass_knum]")                \
    X(VM_VERSION_MAJOR, "Abstract_VM_Version::_vm_major_version")                                  \
    /* Sizes of structs, constants, and the values of options. */                                  \
    X(VM_SIZEOF_BLOCK, "HeapBlock")                                                                \
    X(VM_SIZEOF_CODE, "ConstMethod")                                                               \
    X(VM_SIZEOF_FLAG, "JVMFlag", "Flag")                                                           \
    X(VM_SIZEOF_PLACE, "PcDesc")                                                                   \
    X(VM_SIZEOF_POOL, "ConstantPool")                                                              \
    X(VM_BEING_INITIALIZED, "InstanceKlass::being_initialized")                                    \
    X(VM_FRAME_WRAPPER, "frame::entry_frame_call_wrapper_offset")                                  \
    X(VM_NARROW_OBJECTS, "UseCompressedOops")

/* Only some versions have these. */
#define VM_OPTIONAL_KEYS(X)                                                                        \
    X(VM_BLOB_DATA, "CodeBlob::_data_offset")                                                      \
    X(VM_BLOB_MUTABLE, "CodeBlob::_mutable_data")                                                  \
    X(VM_BLOB_RELOCATIONS_LENGTH, "CodeBlob::_relocation_size")                                    \
    X(VM_CLASS_FIELD_COUNT, "InstanceKlass::_java_fields_count")                                   \
    X(VM_CLASS_NEXT, "Klass::_next_link")                                                          \
    X(VM_CLASS_SOURCE, "InstanceKlass::_source_file_name_index")                                   \
    X(VM_CODE_SIGNATURE, "ConstMethod::_signature_index")                                          \
    X(VM_CODE_WORDS, "ConstMethod::_constMethod_size")                                             \
    X(VM_LOADER_DATA_CLASSES, "ClassLoaderData::_klasses")                                         \
    X(VM_LOCKS_BASE, "LockStack::_base[0]")                                                        \
    X(VM_LOCKS_TOP, "LockStack::_top")                                                             \
    X(VM_MONITOR_STACK_LOCKER, "ObjectMonitor::_stack_locker")                                     \
    X(VM_NMETHOD_DEPENDENCIES, "nmethod::_dependencies_offset")                                    \
    X(VM_NMETHOD_IMMUTABLE, "nmethod::_immutable_data")                                            \
    X(VM_NMETHOD_METADATA, "nmethod::_metadata_offset")                                            \
    X(VM_POOL_SOURCE, "ConstantPool::_source_file_name_index")                                     \
    X(VM_THREAD_LOCKS, "JavaThread::_lock_stack")                                                  \
    X(VM_THREAD_NEXT, "JavaThread::_next")                                                         \
    X(VM_THREAD_OWNER_ID, "JavaThread::_monitor_owner_id", "JavaThread::_lock_id")                 \
    X(VM_THREADS_DATA, "ThreadsList::_threads")                                                    \
    X(VM_THREADS_LENGTH, "ThreadsList::_length")                                                   \
    X(VM_CODE_HEAP, "CodeCache::_heap")                                                            \
    X(VM_CODE_HEAPS, "CodeCache::_heaps")                                                          \
    X(VM_FIRST_THREAD, "Threads::_thread_list")                                                    \
    X(VM_THREADS, "ThreadsSMRSupport::_java_thread_list")                                          \
    X(VM_HEADER_CLASS_SHIFT, "markWord::klass_shift")                                              \
    X(VM_COMPACT_HEADERS, "UseCompactObjectHeaders")                                               \
    X(VM_NARROW_CLASSES, "UseCompressedClassPointers")                                             \
    X(VM_ZGC, "UseZGC")                                                                            \
    X(VM_ZGC_GENERATIONS, "ZGenerational")

#define VM_ENUMERATOR(key, ...) key,
enum vm_key {
    VM_REQUIRED_KEYS(VM_ENUMERATOR) VM_OPTIONAL_KEYS(VM_ENUMERATOR) VM_KEY_COUNT
};
