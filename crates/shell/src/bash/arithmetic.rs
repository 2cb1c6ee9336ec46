//! The little of `(( … ))` that scripts use to count their arguments.

use crate::Word;
use crate::text::is_name;
use crate::walker::Walker;

/// `>=` comes before `>`, so that the longer one is found first.
const OPERATORS: [&str; 8] = ["==", "!=", ">=", "<=", ">", "<", "-", "+"];

impl Walker<'_> {
    /// The value of a number or a variable, or of one sum, difference or comparison of two.
    pub(crate) fn arithmetic(&mut self, expression: &str) -> Option<i64> {
        if !self.picks_branches() {
            return None;
        }
        let value = self.term(expression).or_else(|| self.operation(expression));
        // Anything else, such as `count++`, may change the variables that it names.
        if value.is_none() {
            let names = expression.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            for name in names.filter(|name| is_name(name)) {
                self.scope.set(name, vec![Word::unknown()]);
            }
        }
        value
    }

    /// A number, or a variable that holds one.
    fn term(&self, text: &str) -> Option<i64> {
        let text = text.trim();
        if let Ok(number) = text.parse() {
            return Some(number);
        }
        self.scope.variables.get(text)?.first()?.as_str().parse().ok()
    }

    fn operation(&self, expression: &str) -> Option<i64> {
        let operator = OPERATORS.into_iter().find(|operator| expression.contains(operator))?;
        let (left, right) = expression.split_once(operator)?;
        let left = self.term(left)?;
        let right = self.term(right)?;
        Some(match operator {
            "==" => i64::from(left == right),
            "!=" => i64::from(left != right),
            ">=" => i64::from(left >= right),
            "<=" => i64::from(left <= right),
            ">" => i64::from(left > right),
            "<" => i64::from(left < right),
            "-" => left.checked_sub(right)?,
            _ => left.checked_add(right)?,
        })
    }
}
