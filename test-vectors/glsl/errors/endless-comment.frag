void main() {
    /* gl_FragColor = vec4(1.0); // error at 5: this comment never ends
}
