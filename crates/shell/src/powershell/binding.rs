//! Gives each argument to its parameter, as PowerShell does for cmdlets and functions.

use super::syntax::ArgumentStyle;
use super::value::{Value, Values, is_false, one, text, words};
use crate::windows::split_arguments;
use crate::{Word, listed};

/// Every cmdlet has these.
const COMMON: Signature = Signature {
    positional: "",
    valued: "erroraction warningaction informationaction progressaction errorvariable \
        warningvariable informationvariable outvariable outbuffer pipelinevariable",
    switches: "verbose debug whatif confirm",
};
/// Other names for a parameter, wherever a cmdlet has it.
const ALIASES: &[(&str, &str)] = &[
    ("ea", "erroraction"),
    ("wa", "warningaction"),
    ("ev", "errorvariable"),
    ("ov", "outvariable"),
    ("wi", "whatif"),
    ("cf", "confirm"),
    ("lp pspath", "literalpath"),
    ("path", "filepath"),
    ("type", "itemtype"),
    ("target", "value"),
    ("first head", "totalcount"),
    ("last", "tail"),
    ("s", "recurse"),
    ("ad", "directory"),
    ("af", "file"),
    ("processname", "name"),
    ("pid", "id"),
    ("args", "argumentlist"),
    ("cn", "computername"),
];

/// An argument with its value worked out.
#[derive(Clone)]
pub(super) enum ArgValue {
    /// `-Name` or `-Name:value`, without the dash.
    Name(String, Option<Values>),
    Value(Values, ArgumentStyle),
    /// The rest of the line after `--%`.
    Verbatim(String),
}

impl ArgValue {
    /// The words that PowerShell makes of it for a native program.
    pub(super) fn to_words(&self) -> Vec<Word> {
        match self {
            Self::Name(name, None) => vec![Word::new(format!("-{name}"))],
            Self::Name(name, Some(value)) => {
                vec![Word::new(format!("-{name}:{}", text(value).text))]
            }
            Self::Value(values, ArgumentStyle::Commas) => vec![Word::joined(&words(values), ",")],
            Self::Value(values, _) => words(values),
            Self::Verbatim(text) => split_arguments(text),
        }
    }

    /// An argument that reaches a script from outside PowerShell.
    pub(super) fn from_word(word: &Word) -> Self {
        let name = word.text.strip_prefix('-').filter(|name| name.starts_with(char::is_alphabetic));
        match name.map(|name| (name, name.split_once(':'))) {
            Some((_, Some((name, "$false")))) => Self::Name(name.into(), Some(Vec::new())),
            Some((_, Some((name, value)))) => Self::Name(name.into(), Some(one(Word::new(value)))),
            Some((name, None)) => Self::Name(name.into(), None),
            None => Self::Value(one(word.clone()), ArgumentStyle::Other),
        }
    }
}

/// The names of a command's parameters, in lower case, with spaces between them.
#[derive(Clone, Copy)]
pub(super) struct Signature<'s> {
    /// Those that take a value without being named, in order.
    pub(super) positional: &'s str,
    pub(super) valued: &'s str,
    pub(super) switches: &'s str,
}

/// The arguments of one call, by parameter.
#[derive(Default)]
pub(super) struct Bound {
    named: Vec<(String, Values)>,
    /// The arguments that no parameter took.
    pub(super) rest: Values,
    /// What is piped in.
    pub(super) input: Option<Values>,
    /// Whether a name is unknown, abbreviates several, or lacks its value.
    pub(super) has_misfit: bool,
}

impl<'s> Signature<'s> {
    pub(super) fn bind(self, arguments: &[ArgValue], input: Option<Values>) -> Bound {
        let mut bound = Bound { input, ..Bound::default() };
        let mut unnamed = Vec::new();
        let mut takes_names = true;
        let mut arguments = arguments.iter().peekable();
        while let Some(argument) = arguments.next() {
            let (typed, attached) = match argument {
                ArgValue::Name(name, value) if takes_names => (name, value),
                ArgValue::Name(name, _) => {
                    unnamed.push(one(Word::new(format!("-{name}"))));
                    continue;
                }
                ArgValue::Value(values, ArgumentStyle::Bare)
                    if takes_names && text(values) == *"--" =>
                {
                    takes_names = false;
                    continue;
                }
                ArgValue::Value(values, _) => {
                    unnamed.push(values.clone());
                    continue;
                }
                ArgValue::Verbatim(_) => continue,
            };
            let candidates = self.candidates(&typed.to_lowercase());
            bound.has_misfit |= candidates.len() != 1;
            let Some(&name) = candidates.first() else {
                continue;
            };
            let is_switch = listed(self.switches, name) || listed(COMMON.switches, name);
            let value = match attached {
                Some(value) => value.clone(),
                None if is_switch => one(Word::new("True")),
                None => match arguments.next_if(|next| matches!(next, ArgValue::Value(..))) {
                    Some(ArgValue::Value(values, _)) => values.clone(),
                    _ => {
                        bound.has_misfit = true;
                        continue;
                    }
                },
            };
            bound.named.push((name.to_owned(), value));
        }
        self.bind_positional(unnamed, &mut bound);
        bound
    }

    /// Gives the `unnamed` arguments, in order, to the positional parameters that are still free.
    fn bind_positional(self, unnamed: Vec<Values>, bound: &mut Bound) {
        let mut unnamed = unnamed.into_iter();
        for name in self.positional.split_whitespace() {
            let is_taken = bound.get(name).is_some()
                || (listed("path filepath", name) && bound.get("literalpath").is_some());
            if !is_taken && let Some(values) = unnamed.next() {
                bound.named.push((name.to_owned(), values));
            }
        }
        bound.rest = unnamed.flatten().collect();
    }

    /// The command's own parameters.
    fn names(self) -> impl Iterator<Item = &'s str> {
        [self.switches, self.positional, self.valued].into_iter().flat_map(str::split_whitespace)
    }

    /// The parameters that `typed` may mean. A command's own come before the common ones.
    fn candidates(self, typed: &str) -> Vec<&'s str> {
        let common: Signature<'s> = COMMON;
        let all = || self.names().chain(common.names());
        let exact = all().find(|name| *name == typed);
        if let Some(name) = exact.or_else(|| all().find(|name| is_alias(typed, name))) {
            return vec![name];
        }
        let own: Vec<&str> = self.names().filter(|name| name.starts_with(typed)).collect();
        if own.is_empty() {
            common.names().filter(|name| name.starts_with(typed)).collect()
        } else {
            own
        }
    }
}

fn is_alias(typed: &str, parameter: &str) -> bool {
    ALIASES.iter().any(|(aliases, name)| *name == parameter && listed(aliases, typed))
}

impl Bound {
    pub(super) fn get(&self, name: &str) -> Option<&[Value]> {
        self.named.iter().rev().find(|(known, _)| known == name).map(|(_, values)| &values[..])
    }

    /// Whether a switch may be on.
    pub(super) fn has(&self, name: &str) -> bool {
        self.get(name).is_some_and(|values| !is_false(values))
    }

    /// The values of a parameter. There are none if it was not given.
    pub(super) fn values(&self, name: &str) -> &[Value] {
        self.get(name).unwrap_or_default()
    }

    pub(super) fn word(&self, name: &str) -> Option<Word> {
        self.get(name).map(text)
    }

    pub(super) fn words(&self, name: &str) -> Vec<Word> {
        words(self.values(name))
    }

    /// The value of the parameter, or else what is piped in.
    pub(super) fn or_input(&self, name: &str) -> &[Value] {
        self.get(name).or(self.input.as_deref()).unwrap_or_default()
    }

    /// Every value that was given, named or not.
    pub(super) fn all(&self) -> Values {
        self.named.iter().flat_map(|(_, values)| values).chain(&self.rest).cloned().collect()
    }

    /// Each of these parameters that was given, as a POSIX option with its value.
    pub(super) fn as_options(&self, options: &[(&str, &str)]) -> Vec<Word> {
        let given = options
            .iter()
            .filter_map(|(name, option)| Some([Word::new(*option), self.word(name)?]));
        given.flatten().collect()
    }
}
