# Reads "language, call, nanoseconds", with C's rows first, and prints Markdown.
BEGIN { print "| language | call | ns | ns in C | added |\n|---|---|--:|--:|--:|" }
$1 == "C" { in_c[$2] = $3; next }
{ printf "| %s | %s | %.0f | %.0f | %.0f |\n", $1, $2, $3, in_c[$2], $3 - in_c[$2] }
