//! A refusal, with AWS's code for it.

use std::fmt;

use super::Kind;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub code: &'static str,
    pub message: String,
}

pub(super) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(super) fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub(super) fn not_found(kind: Kind, id: &str) -> Self {
        Self::new(kind.names().1, format!("The ID '{id}' does not exist"))
    }

    pub fn is_not_found(&self) -> bool {
        self.code.contains("NotFound")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for Error {}

pub(super) fn refuse_if(condition: bool, code: &'static str, message: impl Into<String>) -> Result<()> {
    if condition { Err(Error::new(code, message)) } else { Ok(()) }
}
