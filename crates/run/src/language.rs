//! The languages in which a run speaks to its user.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Language {
    #[default]
    #[serde(rename = "en")]
    English,
    #[serde(rename = "zh")]
    Chinese,
}

impl Language {
    /// Reads a tag or a name, such as `zh-CN` or `Chinese`.
    pub fn named(name: &str) -> Option<Self> {
        match name.trim().to_lowercase().split(['-', '_']).next()? {
            "en" | "english" => Some(Self::English),
            "zh" | "cn" | "chinese" | "中文" => Some(Self::Chinese),
            _ => None,
        }
    }
}

/// Formats one message in the given language: English first, then Chinese.
#[macro_export]
macro_rules! tr {
    ($language:expr, $english:literal, $chinese:literal $(, $argument:expr)* $(,)?) => {
        match $language {
            $crate::Language::English => format!($english $(, $argument)*),
            $crate::Language::Chinese => format!($chinese $(, $argument)*),
        }
    };
}
