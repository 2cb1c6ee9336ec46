//! Chooses the points at which a bisect tries its command.
//!
//! A point is a number of steps: 0 is before the first. The command is known to fail at the last.
//! Work is often broken in the middle of a turn, and a test may be younger than the record. So the
//! search goes back from the present, by turns at first, until it finds a point that passes.

use std::collections::BTreeSet;
use std::path::Path;

use harnesskit_base::files::spelling;

use super::bisect::Suspect;

/// How many further points are tried before it is said that the command has always failed.
const MAX_EXTRA: usize = 8;

/// The points from `start` on at which a turn begins, or at which calls and other steps take turns.
pub fn turn_starts(suspects: &[Suspect], start: usize) -> Vec<usize> {
    let group = |point: usize| (&suspects[point].step.turn, suspects[point].step.kind);
    (start..suspects.len())
        .filter(|&point| point == start || group(point) != group(point - 1))
        .collect()
}

/// The point after the step that has made the command fail. `None` if it passes nowhere.
///
/// `turns` has the points at which a turn begins, in order and from the earliest point that counts.
pub fn first_bad<E>(
    turns: &[usize],
    last: usize,
    mut passes: impl FnMut(usize) -> Result<bool, E>,
) -> Result<Option<usize>, E> {
    let mut failing = vec![last];
    let mut passing = None;
    for point in candidates(turns, last) {
        if passes(point)? {
            passing = Some(point);
            break;
        }
        failing.push(point);
    }
    let Some(mut good) = passing else { return Ok(None) };
    let mut bad = failing.into_iter().filter(|point| *point > good).min().unwrap_or(last);
    while bad - good > 1 {
        let between: Vec<usize> =
            turns.iter().copied().filter(|point| good < *point && *point < bad).collect();
        let middle = between.get(between.len() / 2).copied().unwrap_or(good.midpoint(bad));
        if passes(middle)? {
            good = middle;
        } else {
            bad = middle;
        }
    }
    Ok(Some(bad))
}

/// Where to look for a point that passes: 1, 2, 4 and so on turns back, the start, and then a few others.
fn candidates(turns: &[usize], last: usize) -> Vec<usize> {
    let Some(&start) = turns.first() else { return Vec::new() };
    let turns_back = doubling().map_while(|back| turns.len().checked_sub(back)).map(|at| turns[at]);
    let mut points: Vec<usize> = turns_back.chain([start]).collect();
    points.dedup();
    let most = points.len() + MAX_EXTRA;
    let steps_back =
        doubling().map_while(|back| last.checked_sub(back)).filter(|point| *point > start);
    for point in turns.iter().rev().copied().chain(steps_back).chain((start..last).rev()) {
        if points.len() == most {
            break;
        }
        if !points.contains(&point) {
            points.push(point);
        }
    }
    points
}

fn doubling() -> impl Iterator<Item = usize> {
    std::iter::successors(Some(1_usize), |number| number.checked_mul(2))
}

/// Those of `files` that a command names by their path, or failing that as a module or a target.
pub fn named_files<'a>(command: &[String], cwd: &Path, files: BTreeSet<&'a Path>) -> Vec<&'a Path> {
    let parts = command.iter().flat_map(|word| word.split(|c: char| " \t\n;&|:='\"()".contains(c)));
    let words: Vec<&str> = command.iter().map(String::as_str).chain(parts).collect();
    let paths: BTreeSet<_> =
        words.iter().map(|word| spelling::without_dots(&cwd.join(word))).collect();
    let by_path: Vec<&Path> = files.iter().copied().filter(|file| paths.contains(*file)).collect();
    if !by_path.is_empty() {
        return by_path;
    }
    files.into_iter().filter(|file| names_stem(&words, file)).collect()
}

/// Whether a word is the file's name without its extension, or has that between dots.
fn names_stem(words: &[&str], file: &Path) -> bool {
    let stem = file.file_stem().unwrap_or_default();
    words.iter().flat_map(|word| word.split('.')).any(|name| stem == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The answer for 64 steps in turns of four, and how many runs it took.
    fn search(passes: impl Fn(usize) -> bool) -> (Option<usize>, usize) {
        let turns: Vec<usize> = (0..64).step_by(4).collect();
        let mut runs = 0;
        let found = first_bad(&turns, 64, |point| {
            runs += 1;
            Ok::<_, ()>(passes(point))
        });
        (found.unwrap(), runs)
    }

    #[test]
    fn any_step_is_found_in_a_few_runs() {
        for bad in 1..=64 {
            let (found, runs) = search(|point| point < bad);
            assert!(found == Some(bad) && runs <= 10, "{bad}: {found:?} in {runs} runs");
        }
    }

    #[test]
    fn a_test_that_is_younger_than_the_record_is_no_earlier_failure() {
        assert_eq!(search(|point| (38..42).contains(&point)).0, Some(42));
        assert_eq!(search(|_| false), (None, 5 + MAX_EXTRA));
    }

    #[test]
    fn a_failure_that_was_mended_is_not_blamed() {
        assert_eq!(search(|point| point < 30 || (33..59).contains(&point)).0, Some(59));
    }
}
