#!/usr/bin/env bash
# Downloads the open fonts that generated pages are lettered in, from Fontsource's npm packages.
# Usage: scripts/fetch_fonts.sh FOLDER
set -euo pipefail
mkdir -p "$1" && cd "$1"

fetch() { # a subfolder, a Unicode subset, and the families
    local kind=$1 subset=$2
    shift 2
    mkdir -p "$kind"
    local packages=("${@/#/@fontsource/}")
    # The shipped networks saw version 5 of each font.
    npm pack --silent "${packages[@]/%/@5}" | while read -r package; do
        tar -xzf "$package" -C "$kind" --strip-components 2 --wildcards \
            "*-$subset-[47]00-*.woff"
        rm "$package"
    done
}

fetch print latin arimo tinos cousine courier-prime special-elite eb-garamond oswald montserrat \
    roboto-slab playfair-display libre-baskerville share-tech-mono unifrakturcook cinzel lato
fetch script latin alex-brush allura berkshire-swash birthstone cookie corinthia courgette damion \
    dancing-script ephesis grand-hotel great-vibes italianno kaushan-script lobster montecarlo \
    pacifico parisienne pinyon-script rochester sacramento satisfy tangerine yellowtail
fetch hand latin annie-use-your-telescope architects-daughter bad-script caveat cedarville-cursive \
    covered-by-your-grace gloria-hallelujah handlee homemade-apple indie-flower kalam mansalva \
    marck-script nanum-pen-script oooh-baby reenie-beanie rock-salt schoolbell shadows-into-light \
    sue-ellen-francisco swanky-and-moo-moo the-girl-next-door
fetch devanagari devanagari noto-sans-devanagari martel halant
fetch bengali bengali noto-sans-bengali hind-siliguri
fetch arabic arabic noto-naskh-arabic amiri cairo
fetch chinese chinese-simplified noto-sans-sc noto-serif-sc
