//! No output of a linter or a test runner may crash the checks.

#![no_main]

use harnesskit_checks::{formats, test_output};
use std::hint::black_box;

use harnesskit_project::toolchains::OutputFormat::{
    EslintJson, GithubAnnotations, Lines, RuffJson,
};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for format in [Lines, EslintJson, RuffJson, GithubAnnotations] {
        for found in formats::parse(format, text, text).unwrap_or_default() {
            black_box((found.shown_from("/app".as_ref()), found.gist(), found.stops_parser()));
        }
    }
    black_box((test_output::failed_tests(text), test_output::excerpt(text)));
    black_box((test_output::failure_sum(text), test_output::lacks_only_tests(text)));
});
