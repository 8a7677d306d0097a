//! The bugs of the PP back end.

bugs! {
    Pp;
}
