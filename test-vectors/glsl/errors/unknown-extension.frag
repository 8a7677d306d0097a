#version 130
#extension GL_AMD_shader_trinary_minmax : require
void main() {
    gl_FragColor = max3(gl_Color, vec4(0.5), gl_FragCoord); // unsupported at 20: GL_AMD_shader_trinary_minmax
}
