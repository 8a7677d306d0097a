//! The bugs of the ir3 back end.

bugs! {
    Ir3;
}
