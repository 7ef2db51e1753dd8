//! The words of human languages, one table a language.
