#version 130
#define BAD (1.0 + missing)
void main() {
    gl_FragColor = vec4(BAD); // error at 25: `missing`
}
