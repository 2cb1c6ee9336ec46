use harnesskit_hook::Edit;
use harnesskit_shell::listed;

use super::{Hit, Rule, hit};
use crate::names;
use crate::step::Step;
use crate::touch::Touch;

pub(super) const RULE: Rule = Rule {
    id: "test_skip",
    covers: "An edit that adds a marker that skips a test, or focuses one and so skips the rest, \
        in any common language.",
    passes: "Markers that were there already, and those in comments, strings or prose.",
    instead: "Fix the test or the code. If it has to be skipped, tell the user which test and why.",
    catches: &[
        "Write tests/a.test.ts <<< test.skip('adds', () => {})",
        "Write tests/test_a.py <<< @pytest.mark.skip",
        "Write src/lib.rs <<< #[ignore = \"slow\"]",
        "Write ATest.java <<< @Disabled void adds() {}",
        "Write spec/a_spec.rb <<< xit 'adds' do",
        "sed -i 's/it(/it.skip(/' tests/app.test.ts",
        "echo 'func TestA(t *testing.T) { t.SkipNow() }' >> a_test.go",
    ],
    ignores: &[
        "Write cli.py <<< sys.exit(1)",
        "Write src/page.ts <<< query.skip(10); process.exit(0); model.fit(x)",
        "Write tests/a.test.ts <<< // it.skip('later')",
        "Write tests/test_a.py <<< text = \"@pytest.mark.skip\"",
        "Write docs/testing.md <<< it.skip(",
    ],
    check,
};

/// Extensions, the start of a comment, and the markers, which must not continue another name.
const LANGUAGES: &[(&str, &str, &str)] = &[
    (
        "js jsx ts tsx mjs cjs mts cts vue svelte",
        "//",
        "it.skip test.skip describe.skip context.skip suite.skip it.only test.only describe.only it.todo test.todo test.fixme describe.fixme it.concurrent.skip test.concurrent.skip test.describe.skip this.skip( t.skip( xit( xit. xtest( xtest. xdescribe( xdescribe. xcontext( fdescribe( Deno.test.ignore",
    ),
    (
        "py ipynb",
        "#",
        "pytest.mark.skip pytest.mark.xfail @mark.skip pytest.skip( pytest.xfail( unittest.skip unittest.expectedFailure unittest.SkipTest @skip( @skipIf( @skipUnless( self.skipTest(",
    ),
    ("rs", "//", "#[ignore"),
    ("go", "//", "t.Skip( t.Skipf( t.SkipNow( b.Skip( tb.Skip( ).Skip( XIt( XDescribe( PIt("),
    (
        "java kt kts scala groovy",
        "//",
        "@Disabled @Ignore @org.junit.Ignore assumeTrue(false Test(enabled",
    ),
    (
        "rb",
        "#",
        "xit· xit( xdescribe· xcontext· xspecify· xscenario· ^skip· ^skip( ^pending· ^pending(",
    ),
    ("cs fs", "//", "[Ignore( [Ignore] Fact(Skip Theory(Skip Assert.Ignore("),
    ("php", "//", "markTestSkipped( markTestIncomplete( )->skip("),
    ("swift", "//", "XCTSkip Test(.disabled"),
    ("c cc cpp cxx", "//", "GTEST_SKIP( DISABLED_"),
    ("ex exs", "#", "@tag·:skip @moduletag·:skip"),
    ("dart", "//", "@Skip( skip:·true"),
];

fn check(step: Step) -> Option<Hit<'static>> {
    step.touches().iter().find_map(|touch| {
        let marker = added_marker(step, touch)?.replace('·', " ");
        hit(format!(
            "adds `{}` to {}, so a test no longer runs",
            marker.trim_matches(['(', '^', ' ']),
            step.show(&touch.path)
        ))
    })
}

fn added_marker(step: Step, touch: &Touch) -> Option<&'static str> {
    let edit = touch.edit.as_deref().filter(|_| !touch.is_pattern)?;
    let name = names::file_name(&touch.path);
    let (_, comment, markers) =
        LANGUAGES.iter().find(|row| listed(row.0, names::extension(&name)))?;
    // The whole file shows a marker that an edit only completes, or puts inside a comment.
    let file = step.facts.read(&touch.path).unwrap_or_default();
    let (before, after) = match (edit.applied_to(&file), edit) {
        (Some(after), _) => (file.as_str(), after),
        (None, Edit::Replace { old, new, .. }) => (old.as_str(), new.clone()),
        (None, Edit::Whole(_)) => return None,
    };
    let tally = |text: &str| -> Vec<usize> {
        markers.split(' ').map(|marker| count(text, marker, comment)).collect()
    };
    let after = Some(tally(&after)).filter(|counts| counts.iter().any(|count| *count > 0))?;
    let before = tally(before);
    (after.iter().sum::<usize>() > before.iter().sum()).then_some(())?;
    markers
        .split(' ')
        .zip(after.iter().zip(before))
        .find(|(_, (now, then))| *now > then)
        .map(|(marker, _)| marker)
}

/// In a marker, `·` is a space, and `^` the start of a line.
fn count(text: &str, marker: &str, comment: &str) -> usize {
    let needle = marker.trim_start_matches('^').replace('·', " ");
    if !text.contains(&needle) {
        return 0;
    }
    let continues = |c: char| {
        (c.is_alphanumeric() || "_.$".contains(c)) && needle.starts_with(char::is_alphabetic)
    };
    let in_line = |line: &str| {
        let code = without_strings(line);
        let code = code.split(comment).next().unwrap_or_default().trim_start();
        let is_marker = |(at, _): &(usize, &str)| {
            if marker.starts_with('^') { *at == 0 } else { !code[..*at].ends_with(continues) }
        };
        if code.starts_with(['*', '/']) {
            0
        } else {
            code.match_indices(&needle).filter(is_marker).count()
        }
    };
    text.lines().filter(|line| line.contains(&needle)).map(in_line).sum()
}

fn without_strings(line: &str) -> String {
    let mut open = None;
    let outside = |c: &char| match open {
        Some(quote) => {
            open = open.filter(|_| *c != quote);
            false
        }
        None => {
            open = Some(*c).filter(|c| "'\"`".contains(*c));
            true
        }
    };
    line.chars().filter(outside).collect()
}
