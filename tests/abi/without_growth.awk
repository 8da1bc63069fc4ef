# Given two dumps by abidw, prints the second without the fields that were added past the end of the
# structs that may grow. abidiff's own suppression for this also hides other changes to them.
BEGIN { FS = "'" }

/<class-decl name='ferry_([a-z_]+_(params|stats)|chunk)' size-in-bits=/ {
    if (NR == FNR) {
        old_bits[$2] = $4
    } else if ($2 in old_bits && $4 + 0 > old_bits[$2] + 0) {
        limit = old_bits[$2] + 0
        sub(/size-in-bits='[0-9]+'/, "size-in-bits='" limit "'")
    }
}
NR == FNR { next }
limit && /<data-member / { added = $4 + 0 >= limit }
/<\/class-decl>/ { limit = added = 0 }
!added
