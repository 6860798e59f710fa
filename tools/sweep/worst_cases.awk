# Turns the sweep's table into c_tests/math/worst_cases.h.
BEGIN {
    FS = "`"
    print "// The worst inputs that the sweep found. Written by `make sweep-record`.\n"
    print "static const struct {\n    const char *name;\n    trial of_single, of_double;\n} WORST_CASES[] = {"
}

function trial(operands) { return "{" operands (operands ~ /,/ ? "" : ", 0") ", 0}" }

NF > 1 {
    split($1, words, " ")
    print "    {\"" words[2] "\", " trial($2) ", " trial($4) "},"
}

END { print "};" }
