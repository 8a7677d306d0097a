//! A picture as people look at it.

/// A picture in 8-bit RGBA, with rows in memory order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// Four bytes for each pixel.
    pub rgba: Vec<u8>,
}

impl Image {
    /// Of an earlier and a later render target, the one that people want to see. Mesa reads single
    /// pixels back by drawing them into a tiny target, so the later one counts only if it is no
    /// smaller.
    pub fn latest_of_largest(earlier: Option<Self>, later: Option<Self>) -> Option<Self> {
        earlier
            .into_iter()
            .chain(later)
            .max_by_key(|image| image.rgba.len())
    }
}
