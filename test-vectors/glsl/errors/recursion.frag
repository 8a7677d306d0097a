#version 130
float f(float x) {
    return f(x); // error at 12: `f` calls itself
}
void main() { gl_FragColor = vec4(f(1.0)); }
