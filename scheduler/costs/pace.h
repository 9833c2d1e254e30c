#ifndef SCHEDULER_COSTS_PACE_H_
#define SCHEDULER_COSTS_PACE_H_

#include <cstdint>

namespace jobtracker {

// How long maps take on their data: a straight line through their lengths and
// times, in which the latest hundred or so count most.
//
// Its slope is given as a length share: the part of an average map's time that
// goes with its length. That is 1 if time is in proportion to length, and 0 if
// length says nothing.
struct Pace {
  // `weight` is 1 for a time that was measured on the data. `usual_share` is
  // what to assume while the lengths seen differ too little to tell.
  void Add(double length, double seconds, double weight, double usual_share);

  double LengthShare(double usual_share) const;
  double Seconds(double length, double share) const;
  // See Forecast::spread. Few maps say little, so it starts at `usual`.
  double Spread(double usual) const;

  double total_weight = 0;
  double mean_length = 0;
  double mean_seconds = 0;
  double length_variance = 0;
  double covariance = 0;
  // The mean square of the logarithm of each time over what was expected.
  double squared_error = 0;
};

}  // namespace jobtracker

#endif  // SCHEDULER_COSTS_PACE_H_
