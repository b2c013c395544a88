# A release that exists only once accuracy is shown to be high enough: make -C examples ACCURACY=0.84
ACCURACY ?= 0.84

release.tar: accuracy.json
	tar cf $@ scores.csv accuracy.json

# If the gate is not met, catoni exits 1 and leaves no file, so make stops and asks again next time.
accuracy.json: scores.csv
	catoni mean $< -c new --range 0:1 --at-least $(ACCURACY) -o $@
