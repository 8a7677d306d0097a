//! Installs, starts and bridges real Mesa.
