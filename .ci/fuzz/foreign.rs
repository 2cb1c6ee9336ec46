//! No index, reflog, object or SQLite file may crash the timeline's reader of it.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| harnesskit_timeline::fuzzing::read_foreign_files(bytes));
