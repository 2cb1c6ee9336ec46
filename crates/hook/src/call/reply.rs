//! A hook's reply. There is no way to say `allow`: that would skip the user's permission rules.

/// What becomes of the call, with the reason.
#[derive(Debug, PartialEq)]
pub(crate) enum Decision {
    Block(String),
    Ask(String),
}

/// What a hook says. The default is silence.
#[derive(Debug, Default)]
#[must_use]
pub struct Reply {
    pub(crate) decision: Option<Decision>,
    pub(crate) for_model: Option<String>,
    pub(crate) for_user: Option<String>,
    /// The command with which the user can allow what is asked about.
    pub(crate) allowed_by: Option<String>,
    /// What the model can do instead, where nobody is there to answer a question.
    pub(crate) advice: Option<String>,
    /// What the model gets in place of the call's result.
    pub(crate) result: Option<serde_json::Value>,
}

impl Reply {
    /// Refuses a tool call or a settings change, or holds the end of a turn back.
    pub fn block(reason: String) -> Self {
        Self { decision: Some(Decision::Block(reason)), ..Self::default() }
    }

    /// Leaves a tool call to the user.
    pub fn ask(reason: String) -> Self {
        Self { decision: Some(Decision::Ask(reason)), ..Self::default() }
    }

    /// Names the command that allows the call, for a client that cannot ask.
    pub fn allowed_by(self, command: Option<String>) -> Self {
        Self { allowed_by: command, ..self }
    }

    /// Names the safer route, for a question that reaches the model in place of the user.
    pub fn advising(self, advice: Option<String>) -> Self {
        Self { advice, ..self }
    }

    /// Has the model read `result`, which is the call's [own](super::CallResult::result) with other texts in it.
    pub fn replacing_result(self, result: serde_json::Value) -> Self {
        Self { result: Some(result), ..self }
    }

    /// A question as the model is to read it, with the safer route.
    pub(crate) fn advised(&self, question: &str) -> String {
        match &self.advice {
            Some(advice) if !question.contains(advice) => format!("{question} {advice}"),
            _ => question.to_owned(),
        }
    }

    /// Adds a line to what the model reads.
    pub fn tell_model(self, text: &str) -> Self {
        Self { for_model: Some(appended(self.for_model, text)), ..self }
    }

    /// Adds a line to what the user sees.
    pub fn tell_user(self, text: &str) -> Self {
        Self { for_user: Some(appended(self.for_user, text)), ..self }
    }

    /// What two hooks have said at the end of one turn, as one reply.
    pub fn and(mut self, other: Self) -> Self {
        self.decision = match (self.decision, other.decision) {
            (Some(Decision::Block(first)), Some(Decision::Block(second))) => {
                Some(Decision::Block(format!("{first}\n\n{second}")))
            }
            (first, second) => first.or(second),
        };
        if let Some(text) = other.for_model {
            self = self.tell_model(&text);
        }
        if let Some(text) = other.for_user {
            self = self.tell_user(&text);
        }
        self
    }

    /// The same with the reason for its decision as words for the model.
    pub(crate) fn in_words(mut self) -> Self {
        match self.decision.take() {
            Some(Decision::Block(reason) | Decision::Ask(reason)) => self.tell_model(&reason),
            None => self,
        }
    }

    /// Whether it says nothing.
    pub fn is_silent(&self) -> bool {
        self.decision.is_none()
            && self.for_model.is_none()
            && self.for_user.is_none()
            && self.result.is_none()
    }
}

fn appended(before: Option<String>, text: &str) -> String {
    before.map_or_else(|| text.to_owned(), |before| format!("{before}\n{text}"))
}
