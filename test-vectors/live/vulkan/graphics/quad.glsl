layout(push_constant) uniform Pushed {
    // Left, top, right and bottom, in pixels.
    vec4 corners;
    // Texels to a pixel.
    float scale;
    uint tint;
};
