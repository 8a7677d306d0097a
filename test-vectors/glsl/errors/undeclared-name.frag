#version 130
void main() {
    gl_FragColor = vec4(missing); // error at 25: `missing`
}
