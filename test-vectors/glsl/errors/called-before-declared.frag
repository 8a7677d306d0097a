#version 130
void main() {
    gl_FragColor = later(); // error at 20: there is no function `later()`
}
vec4 later() { return vec4(1.0); }
