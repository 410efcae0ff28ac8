//! The derives that every table of a scenario has.

/// Declares tables in which an unknown key is an error.
macro_rules! tables {
    ($($table:item)*) => {$(
        #[derive(Clone, Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        $table
    )*};
}
pub(crate) use tables;
