add_library(splitmeta
  file_format.cc hadoop_keys.cc ids.cc input_split.cc job_conf.cc job_xml.cc key_fields.cc
  split_combiner.cc split_meta_info.cc split_planner.cc split_writer.cc writable.cc)
target_link_libraries(splitmeta PUBLIC base PRIVATE pugixml::pugixml)
