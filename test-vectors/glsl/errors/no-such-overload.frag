#version 130
void main() {
    gl_FragColor = vec4(cross(1.0, 2.0), 1.0); // error at 25: there is no function `cross(float, float)`
}
