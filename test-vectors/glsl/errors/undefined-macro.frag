#version 100
void main() {
    gl_FragColor = vec4(GL_ARB_gpu_shader5); // error at 25: `GL_ARB_gpu_shader5` is not declared
}
