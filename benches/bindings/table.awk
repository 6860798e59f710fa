# Reads "language, call, nanoseconds", keeps the best time of each, and prints Markdown.
!(($1, $2) in best) { best[$1, $2] = $3; if ($1 != "C") { language[++rows] = $1; call[rows] = $2 } }
$3 < best[$1, $2] { best[$1, $2] = $3 }

END {
    print "| language | call | ns | ns in C | added |\n|---|---|--:|--:|--:|"
    for (row = 1; row <= rows; row++) {
        ours = best[language[row], call[row]]
        in_c = best["C", call[row]]
        printf "| %s | %s | %.0f | %.0f | %.0f |\n", language[row], call[row], ours, in_c, ours - in_c
    }
}
