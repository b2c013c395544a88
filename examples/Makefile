# A release that exists only once it is shown to be accurate enough, and not much slower:
#   make -C examples ACCURACY=0.84 SLOWDOWN=1.05
ACCURACY ?= 0.84
SLOWDOWN ?= 1.05

release.tar: accuracy.json speed.json
	tar cf $@ $^

# If a gate is not met, catoni exits 1 and leaves no file, so make stops and asks again next time.
accuracy.json: scores.csv
	catoni mean $< -c new --binary --at-least $(ACCURACY) -o $@

speed.json: runs.csv
	catoni quantile $< -c ms --pair run --by benchmark --by build --versus main --ratio \
	  --at-most $(SLOWDOWN) -o $@
