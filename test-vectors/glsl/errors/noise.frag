#version 130
void main() {
    gl_FragColor = noise4(1.0); // unsupported at 20: the function `noise4`
}
