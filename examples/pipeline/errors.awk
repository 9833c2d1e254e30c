NF < 3 { print "not a log line: " $0 > "/dev/stderr"; exit 1 }
$2 == "ERROR" { print $3 "\t" $0 }
